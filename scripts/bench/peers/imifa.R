# IMIFA: an infinite mixture of infinite factor analyzers, at its default prior.

sample_factors <- function(job) {
  x <- read_matrix(job$x)
  run <- timed(job, function() {
    suppressWarnings(mcmc_IMIFA(
      x,
      method = "IMIFA",
      n.iters = job$sweeps,
      burnin = job$sweeps %/% 4,
      verbose = FALSE
    ))
  })
  list(seconds = run$seconds)
}

serve("IMIFA", sample = sample_factors)
