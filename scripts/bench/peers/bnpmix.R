# BNPmix: samplers for Pitman-Yor mixtures, at their default prior.

# By the initial monotone sequence of Geyer (1992), as dpwb estimates its own.
effective_size <- function(values) {
  if (var(values) == 0) {
    return(length(values))
  }
  correlations <- acf(values, lag.max = 1999, plot = FALSE)$acf
  pairs <- colSums(matrix(correlations[seq_len(length(correlations) %/% 2 * 2)], 2))
  length(values) / max(1, 2 * sum(pmax(0, cummin(pairs))) - 1)
}

sample_partitions <- function(job) {
  x <- read_matrix(job$x)
  mcmc <- list(
    niter = job$sweeps,
    nburn = job$sweeps %/% 4,
    method = job$sampler,
    model = "LS",
    print_message = FALSE
  )
  run <- timed(job, function() PYdensity(x, mcmc = mcmc, output = list(out_type = "CLUST")))
  counts <- apply(run$result$clust, 1, function(labels) length(unique(labels)))
  list(seconds = run$seconds, ess = effective_size(counts))
}

serve("BNPmix", sample = sample_partitions)
