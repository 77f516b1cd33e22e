# poLCA: latent class analysis, from ten starts and without standard errors.

grid <- grid_task(function(x, models, groups, factors) {
  items <- as.formula(sprintf("cbind(%s) ~ 1", paste(colnames(x), collapse = ",")))
  bic <- function(classes) {
    -poLCA(items, data.frame(x), classes, nrep = 10, calc.se = FALSE, verbose = FALSE)$bic
  }
  max(sapply(groups, bic))
})

serve("poLCA", grid = grid)
