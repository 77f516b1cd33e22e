# mmtfa: mixtures of t-factor analyzers.

grid <- grid_task(function(x, models, groups, factors) {
  mmtfa(x, Gs = groups, Qs = factors, models = models, scale = FALSE)$bic
})

serve("mmtfa", grid = grid)
