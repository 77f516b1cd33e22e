# Runs the R driver that is its first argument. See ../peers.lua for the protocol.

# A file of inputs.lua.
read_matrix <- function(path) {
  values <- readBin(path, "double", file.size(path) / 8)
  names <- list(NULL, paste0("V", seq_len(values[2])))
  matrix(values[-(1:2)], values[1], values[2], dimnames = names)
}

# The best time of up to five calls, by the rule of bench.time, and the result. Each call starts
# from the same seed.
timed <- function(job, work, collect = gc) {
  times <- c()
  while (length(times) < 5 && sum(times) <= 1.5) {
    set.seed(job$seed)
    collect()
    start <- Sys.time()
    result <- work()
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
  }
  list(seconds = min(times), result = result)
}

# The task of searching a grid, given a function that does so and returns the best BIC.
grid_task <- function(search) {
  items <- function(text) type.convert(strsplit(as.character(text), ",")[[1]], as.is = TRUE)
  function(job) {
    x <- read_matrix(job$x)
    run <- timed(job, function() {
      search(x, items(job$models), items(job$groups), items(job$factors))
    })
    list(seconds = run$seconds, bic = run$result)
  }
}

# Runs the task that the command line names, and prints the list that it returns.
serve <- function(package, ...) {
  if (!suppressMessages(require(package, character.only = TRUE, quietly = TRUE))) {
    quit(status = 77)
  }
  words <- commandArgs(trailingOnly = TRUE)[-1]
  job <- lapply(sub("^[^=]*=", "", words[-1]), type.convert, as.is = TRUE)
  names(job) <- sub("=.*", "", words[-1])
  cat("@version", format(packageVersion(package)), "\n")
  results <- list(...)[[words[1]]](job)
  cat("\n", sprintf("@%s %s\n", names(results), sapply(results, format, digits = 17)), sep = "")
}

source(commandArgs(trailingOnly = TRUE)[1])
