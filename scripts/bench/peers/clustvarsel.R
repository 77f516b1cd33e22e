# clustvarsel: variable selection for Gaussian mixtures.

select <- function(job) {
  x <- read_matrix(job$x)
  run <- timed(job, function() clustvarsel(x, G = seq_len(job$groups), verbose = FALSE))
  list(seconds = run$seconds, columns = paste(sort(run$result$subset), collapse = " "))
}

serve("clustvarsel", select = select)
