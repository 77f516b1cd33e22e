# pgmm: mixtures of Gaussian factor analyzers.

grid <- grid_task(function(x, models, groups, factors) {
  bic <- unlist(pgmmEM(x, rG = groups, rq = factors, modelSubset = models, relax = TRUE)$bic)
  max(bic[is.finite(bic)])
})

serve("pgmm", grid = grid)
