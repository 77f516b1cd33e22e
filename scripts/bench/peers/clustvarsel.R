# clustvarsel: variable selection for Gaussian mixtures.

select <- function(job) {
  x <- read_matrix(job$x)
  run <- timed(job, function() clustvarsel(x, G = seq_len(job$groups), verbose = FALSE))
  columns <- paste(run$result$subset, collapse = " ")
  list(seconds = run$seconds, columns = columns, bic = run$result$model$bic)
}

serve("clustvarsel", select = select)
