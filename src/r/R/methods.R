# What all results can do.

`$.dpwb` <- function(x, name) {
  if (!name %in% request("library.members", x)$methods) {
    return(request(paste0(".", name), x))
  }
  if (name %in% c("save", "report")) {
    return(function(path, ...) invisible(dpwb_call(paste0(":", name), x, path.expand(path), ...)))
  }
  function(...) dpwb_call(paste0(":", name), x, ...)
}

`[[.dpwb` <- function(x, i, ...) {
  `$.dpwb`(x, if (is.character(i)) i else names(x)[[i]])
}

`[.dpwb` <- function(x, i, ...) {
  sapply(if (is.character(i)) i else names(x)[i], `$.dpwb`, x = x, simplify = FALSE)
}

`$<-.dpwb` <- function(x, name, value) {
  stop("a result cannot be changed; as.list() gives its fields as a list", call. = FALSE)
}

`[[<-.dpwb` <- function(x, i, ..., value) `$<-.dpwb`(x, i, value)

names.dpwb <- function(x) request("library.members", x)$fields

length.dpwb <- function(x) length(names(x))

.DollarNames.dpwb <- function(x, pattern = "") {
  grep(pattern, unlist(request("library.members", x), use.names = FALSE), value = TRUE)
}

as.list.dpwb <- function(x, ...) x[names(x)]

as.data.frame.dpwb <- function(x, ...) x$frame()

print.dpwb <- function(x, ...) {
  if (inherits(x, "dpwb_figure")) {
    plot(x)
  } else {
    writeLines(request("library.text", x))
  }
  invisible(x)
}

str.dpwb <- function(object, ...) {
  cat(" ", class(object)[1], ": ", toString(.DollarNames(object), width = 70), "\n", sep = "")
}

# The fit that stands for a grid.
chosen <- function(object) if (inherits(object, "dpwb_grid")) object$best() else object

# Numbers without names go to the model as they are, which takes them by position.
as_rows <- function(newdata, object) {
  if (!is.numeric(newdata) || !is.null(colnames(newdata)) || length(dim(newdata)) > 2) {
    return(as_table(newdata))
  }
  columns <- object$columns
  if (!is.matrix(newdata)) {
    newdata <- if (length(columns) == 1) matrix(newdata) else t(newdata)
  }
  is_named <- !is.null(colnames(newdata)) || identical(columns, paste0("V", seq_len(ncol(newdata))))
  if (is_named) as_table(newdata) else newdata
}

predict.dpwb <- function(object, newdata = NULL, ...) {
  object <- chosen(object)
  if (is.null(newdata)) {
    return(dpwb_call("library.fitted", object, ...))
  }
  dpwb_call(":predict", object, as_rows(newdata, object), ...)
}

logLik.dpwb <- function(object, ...) {
  if (inherits(object, "dpwb_dp_means")) {
    stop("DP-means has no likelihood", call. = FALSE)
  }
  fit <- if (inherits(object, "dpwb_clustering")) object$fit else chosen(object)
  if (inherits(fit, "dpwb_fit") && !is.null(fit$loglik)) {
    return(structure(fit$loglik, df = fit$parameter_count, nobs = fit$count, class = "logLik"))
  }
  densities <- predict(object)$log_density
  structure(sum(densities), df = NA_integer_, nobs = length(densities), class = "logLik")
}

nobs.dpwb <- function(object, ...) {
  if (inherits(object, "dpwb_dp_means")) sum(object$sizes) else attr(logLik(object), "nobs")
}

component_table <- function(fit) {
  means <- request("library.parameter", fit, "mean")
  weights <- data.frame(weight = request("library.parameter", fit, "weight"))
  if (!is.matrix(means)) {
    return(weights)
  }
  colnames(means) <- fit$columns[seq_len(ncol(means))]
  cbind(weights, means)
}

summary.dpwb <- function(object, ...) {
  table <- switch(
    class(object)[1],
    dpwb_clustering = cbind(group = object$group_of, component_table(object$fit)),
    dpwb_posterior = component_table(object$fit()),
    dpwb_classifier = object$validation$classes,
    dpwb_dp_means = cbind(
      size = object$sizes,
      stats::setNames(as.data.frame(object$centers), object$columns)
    ),
    as.data.frame(object)
  )
  structure(list(text = request("library.text", object), table = table), class = "summary.dpwb")
}

print.summary.dpwb <- function(x, digits = 4, max = 400, ...) {
  writeLines(c(x$text, ""))
  print(x$table, digits = digits, max = max, ...)
  invisible(x)
}
