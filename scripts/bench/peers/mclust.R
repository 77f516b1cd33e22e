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

serve("mclust", iterate = iterate, grid = grid)
