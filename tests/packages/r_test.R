# The installed R package. tests/packages/run gives it DPWB, and the folder of expected.lua.
library(dpwb)
pdf(NULL)

given <- function(...) file.path(Sys.getenv("EXPECTED"), paste0(...))
expected <- function(name) as.numeric(readLines(given(name, ".txt")))
failure <- function(code) tryCatch(code, error = identity)

test <- function(name, code) {
  cat(name, "\n")
  eval(substitute(code), new.env(parent = globalenv()))
}

wine <- read.csv(given("wine.csv"), encoding = "UTF-8")
wide <- read.csv(given("wide.csv"))
x <- wine[-1]
numbers <- x[names(x) != "cask"]
set.seed(1)
truth <- rep(1:2, 100)
blobs <- matrix(rnorm(600), 200) + 8 * truth

cases <- list(
  cluster = list(cluster(x, seed = 7), x, "log_density"),
  classify = list(classify(x, wine$Class, seed = 7), x, "typicality"),
  mixture = list(mixture(x, groups = 3, categorical = "cask", seed = 7), x, "log_density"),
  factors = list(mixture(wide, "pgmm", "UUU", groups = 2, factors = 2), wide, "log_density"),
  dp_mixture = list(dp_mixture(numbers, sweeps = 100, seed = 7), numbers, "log_density"),
  dp_means = list(dp_means(wide, groups_hint = 2), wide, "distances")
)

for (name in names(cases)) {
  test(paste(name, "gives the program's bits, also when serialized or saved"), {
    model <- cases[[name]][[1]]
    rows <- cases[[name]][[2]]
    for (same in list(model, unserialize(serialize(model, NULL)))) {
      stopifnot(identical(predict(same, rows)[[cases[[name]][[3]]]], expected(name)))
      plot(same)
    }
    path <- tempfile(fileext = ".json")
    model$save(path)
    for (loaded in list(read_model(path), read_model(given(name, ".json")))) {
      stopifnot(identical(predict(loaded, rev(rows))$labels, predict(model, rows)$labels))
    }
    stopifnot(nrow(summary(model)$table) > 1, length(capture.output(model)) > 3)
  })
}

test("the version is the program's", {
  version <- system2(Sys.getenv("DPWB"), "--version", stdout = TRUE)[1]
  stopifnot(strsplit(version, " ")[[1]][2] == packageVersion("dpwb"))
})

test("a factor needs no option, and a matrix gives a frame's bits", {
  x$cask <- factor(x$cask, c("unused", "ch\u00eane", "acier"))
  stopifnot(identical(predict(mixture(x, groups = 3, seed = 7))$log_density, expected("mixture")))
  for (rows in list(as.matrix(wide), data.frame(spectra = I(as.matrix(wide))))) {
    fit <- mixture(rows, "pgmm", "UUU", groups = 2, factors = 2)
    stopifnot(identical(predict(fit, unname(as.matrix(wide)))$log_density, expected("factors")))
  }
})

test("logLik, BIC and the parameters are those of one Gaussian", {
  fit <- mixture(blobs[, 1], groups = 1)
  plain <- lm(blobs[, 1] ~ 1)
  stopifnot(all.equal(c(logLik(fit), BIC(fit)), c(logLik(plain), BIC(plain))))
  component <- mixture(blobs, model = "VVV", groups = 1)$components[[1]]
  stopifnot(all.equal(component$covariance, cov(blobs) * 199 / 200))
  plot(fit)
})

test("a grid stands for its best fit, and keeps its rows when the caller's change", {
  grid <- mixture_grid(blobs, groups = 1:3, models = c("EII", "VVV"))
  blobs[] <- 0
  invisible(gc())
  stopifnot(nrow(as.data.frame(grid)) == 6, logLik(grid) == grid$best()$loglik)
  stopifnot(dpwb_call("metrics.ari", predict(grid)$labels, truth) == 1)
  stopifnot(identical(dim(predict(grid)$posterior), c(200L, 2L)))
  stopifnot("cells" %in% names(grid), identical(as.list(grid)$columns, c("V1", "V2", "V3")))
  plot(grid)
})

test("errors and notes are R's, in R's spelling", {
  wrong <- failure(mixture(numbers, standardize = 3))
  stopifnot(inherits(wrong, "dpwb_error"), identical(wrong$call[[1]], quote(mixture)))
  stopifnot(conditionMessage(wrong) == "`standardize` must be TRUE or FALSE, not 3")
  stopifnot(grepl('x[names(x) != "cask"]', conditionMessage(failure(mixture(x))), fixed = TRUE))
  stopifnot(grepl('"bic"', conditionMessage(failure(cases$mixture[[1]]$bik))))
  numbers$double <- 2 * numbers$Alcohol
  stopifnot(grepl("double", tryCatch(mixture(numbers, groups = 1), message = conditionMessage)))
})

test("Ctrl-C stops a fit, and the next one works", {
  system(sprintf("(sleep 0.3; kill -INT %d)", Sys.getpid()), wait = FALSE)
  ending <- tryCatch(dp_mixture(blobs, sweeps = 1e7, chains = 2), interrupt = function(signal) {
    "stopped"
  })
  stopifnot(identical(ending, "stopped"), mixture(blobs)$groups == 2)
})

test("a forked worker starts on one thread, can use more, and sends its result back", {
  dpwb_call("threads", 2)
  before <- mixture(blobs, groups = 2)
  work <- function(threads) {
    stopifnot(dpwb_call("threads") == 1)
    dpwb_call("threads", threads)
    mixture(blobs, groups = 2)
  }
  fits <- parallel::mclapply(1:2, work, mc.cores = 2)
  stopifnot(identical(fits[[2]]$posterior, before$posterior))
})

test("the manual's examples run", {
  page <- readLines(file.path(Sys.getenv("DPWB_ROOT"), "docs", "r.md"))
  code <- page[-seq_len(match("```r", page))]
  capture.output(source(
    exprs = parse(text = code[seq_len(match("```", code) - 1)]),
    print.eval = TRUE
  ))
  stopifnot(file.exists("species.json"))
})
