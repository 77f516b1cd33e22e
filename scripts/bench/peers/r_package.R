# dpwb's own R package.

rows <- function(job) as.data.frame(read_matrix(job$x))

collect <- function() {
  gc()
  dpwb_call("library.collect")
}

timed_labels <- function(job, work) {
  run <- timed(job, function() work()$labels, collect)
  list(seconds = run$seconds, sum = sum(suppressWarnings(as.numeric(run$result)), na.rm = TRUE))
}

peak_megabytes <- function() {
  line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) * 1024 / 1e6
}

serve(
  "dpwb",
  cluster = function(job) {
    x <- rows(job)
    timed_labels(job, function() cluster(x))
  },
  fit = function(job) {
    x <- rows(job)
    timed_labels(job, function() mixture(x, model = "VVV", groups = job$groups))
  },
  predict = function(job) {
    x <- rows(job)
    fitted <- mixture(x, model = "VVV", groups = job$groups)
    timed_labels(job, function() predict(fitted, x))
  },
  memory = function(job) {
    x <- rows(job)
    gc()
    cat("5", file = "/proc/self/clear_refs") # resets the peak
    before <- peak_megabytes()
    mixture(x, model = "VVV", groups = 1)$labels
    list(megabytes = peak_megabytes() - before)
  }
)
