# teigen: t mixtures with eigen-decomposed covariances.

grid <- grid_task(function(x, models, groups, factors) {
  teigen(x, Gs = groups, models = models, scale = FALSE, verbose = FALSE)$bic
})

serve("teigen", grid = grid)
