# mclust: Gaussian mixtures with eigen-decomposed covariances.

iterate <- function(job) {
  x <- read_matrix(job$x)
  start <- unmap(read_matrix(job$labels)[, 1])
  run <- function(iterations) {
    timed(job, function() meVVV(x, start, control = emControl(tol = 0, itmax = iterations)))
  }
  short <- run(job$short)
  long <- run(job$long)
  list(
    seconds = (long$seconds - short$seconds) / (job$long - job$short),
    loglik = long$result$loglik
  )
}

grid <- grid_task(function(x, models, groups, factors) {
  Mclust(x, groups, models, verbose = FALSE)$bic
})

errors <- function(job) {
  fit <- Mclust(read_matrix(job$x), 2, "VVV", verbose = FALSE)
  run <- timed(job, function() {
    summary(MclustBootstrap(fit, nboot = job$replicates, verbose = FALSE), "se")
  })
  list(seconds = run$seconds, weight_se = run$result$pro[1])
}

tests <- function(job) {
  x <- read_matrix(job$x)
  run <- timed(job, function() {
    mclustBootstrapLRT(x, "EEE", nboot = job$replicates, maxG = 3, verbose = FALSE)
  })
  list(seconds = run$seconds, statistics = sum(run$result$obs))
}

serve("mclust", iterate = iterate, grid = grid, errors = errors, tests = tests)
