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

test("errors speak of lists and vectors", {
  wrong <- conditionMessage(failure(mixture(blobs, noise = 1:2)))
  stopifnot(wrong == "`noise` must be TRUE, FALSE or list(volume = v), not a vector")
})

test("a vector is a row by its names or its order, or else the one column", {
  row <- unlist(faithful[1, ])
  for (model in list(mixture(faithful, groups = 2), dp_mixture(faithful, sweeps = 20))) {
    density <- function(rows) predict(model, rows)$log_density
    stopifnot(density(rev(row)) == density(faithful[1, ]), density(unname(row)) == density(row))
  }
  fit <- mixture(faithful["waiting"], groups = 2)
  stopifnot(predict(fit, 50)$labels == predict(fit, c(a = 50, b = 80))$labels[1])
})

test("a column without a name is called after its position", {
  rows <- cbind(a = blobs[, 1], blobs[, 2])
  stopifnot(identical(mixture(rows, groups = 1)$columns, c("a", "V2")))
  stopifnot(identical(mixture(unname(faithful), groups = 1)$columns, c("V1", "V2")))
  stopifnot(identical(names(summary(cases$dp_means[[1]])$table), c("size", names(wide))))
})

test("labels are numbers unless there is an outlier, and times are text", {
  rows <- data.frame(blobs)
  rows$time <- as.POSIXlt(ISOdate(2020, 1, 1) + truth)
  rows[1, 1:3] <- 1e6
  found <- cluster(rows, groups = 2)
  stopifnot(found$labels[1] == "outlier", is.integer(predict(found, rows[-1, ])$labels))
})

test("a fit remembers its covariates, which may be columns of the rows", {
  rows <- data.frame(x = blobs[, 1] - 6 * truth, z = factor(blobs[, 2] > 9))
  named <- mixture(rows, model = "E", groups = 2, covariates = "z")
  apart <- mixture(rows["x"], model = "E", groups = 2, covariates = rows["z"])
  stopifnot(named$loglik == apart$loglik, all.equal(sum(predict(apart)$log_density), apart$loglik))
})

test("a result behaves as R's objects do", {
  fit <- mixture(blobs, groups = 1)
  stopifnot(identical(fit, fit), !identical(fit, mixture(blobs, groups = 2)), nobs(fit) == 200)
  stopifnot(identical(fit[c("groups", "model")], list(groups = 1L, model = fit$model)))
  stopifnot(grepl("cannot be changed", conditionMessage(failure(fit$bic <- 0))))
  stopifnot(grepl("no likelihood", conditionMessage(failure(logLik(cases$dp_means[[1]])))))
  stopifnot(grepl('option "n"', conditionMessage(failure(fit$sample(2, n = 2)))))
  figure <- unserialize(serialize(dpwb_call("plot.scatter", faithful), NULL))
  plot(figure, xlim = c(0, 100))
  stopifnot(all.equal(par("usr")[1:2], c(-4, 104)))
})

test("large results that are no longer used are freed, though R sees a few bytes", {
  fit <- mixture(blobs[, 1], groups = 2)
  rows <- rnorm(1e6)
  invisible(gc())
  for (i in 1:20) {
    predict(fit, rows) # of 28 MB or more, in labels, posteriors and densities
  }
  stopifnot(dpwb_call("library.collect") < 400e6)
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
