# Calls into libdpwb, and R's values in the forms that src/arguments.c reads.

.onLoad <- function(libname, pkgname) {
  request(
    "library.speak",
    list(
      words = WORDS,
      record = RECORD,
      setting = "%s = %s",
      drop = "x[names(x) != %s]",
      method = "$",
      missing = "NA"
    )
  )
}

as_column <- function(values, name = "a vector") {
  if (inherits(values, "POSIXlt")) {
    values <- as.POSIXct(values)
  }
  if (!is.null(dim(values)) && NCOL(values) != 1 || is.list(values) || is.complex(values)) {
    stop(name, " must hold one number or text in each row", call. = FALSE)
  }
  if (is.factor(values) || is.double(values) && !is.object(values)) {
    return(values)
  }
  if (is.numeric(values) || is.logical(values)) {
    return(as.double(values))
  }
  text <- as.character(values)
  levels <- unique(text[!is.na(text)])
  structure(match(text, levels), levels = levels, class = c("dpwb_text", "factor"))
}

# Spectra often come as one matrix in a data frame.
split_matrices <- function(frame) {
  is_wide <- vapply(frame, function(column) is.matrix(column) && ncol(column) > 1, TRUE)
  frame[is_wide] <- lapply(frame[is_wide], unclass)
  if (any(is_wide)) do.call(data.frame, c(frame, check.names = FALSE)) else frame
}

new_table <- function(cells, names, count) {
  names <- if (is.null(names)) character(count) else replace(names, is.na(names), "")
  structure(list(cells, names), class = "dpwb_table")
}

as_table <- function(x) {
  if (is.data.frame(x)) {
    columns <- split_matrices(as.list(x))
    shown <- if (is.null(names(columns))) seq_along(columns) else names(columns)
    cells <- Map(as_column, columns, sprintf('column "%s"', shown))
    return(new_table(cells, names(columns), length(columns)))
  }
  if (is.null(x) || !is.atomic(x) || length(dim(x)) > 2) {
    stop("the data must be a data frame, a matrix or a vector", call. = FALSE)
  }
  if (!is.matrix(x) || !is.double(x)) {
    frame <- if (is.matrix(x)) as.data.frame(unclass(x)) else data.frame(V1 = x)
    return(as_table(frame))
  }
  new_table(x, colnames(x), ncol(x))
}

as_argument <- function(value) {
  if (is.null(value) || inherits(value, c("dpwb", "dpwb_table"))) {
    value
  } else if (is.data.frame(value)) {
    as_table(value)
  } else if (is.list(value)) {
    lapply(value, as_argument)
  } else if (!is.atomic(value)) {
    stop("dpwb cannot take a ", class(value)[1], call. = FALSE)
  } else if (is.matrix(value)) {
    t(unclass(value)) + 0
  } else if (length(value) == 1 && !is.na(value) && (is.character(value) || is.logical(value))) {
    value
  } else {
    as_column(value)
  }
}

request <- function(name, ..., caller = NULL) {
  reply <- .Call(C_request, name, lapply(unname(list(...)), as_argument))
  if (nzchar(reply$notes)) {
    message(reply$notes, appendLF = FALSE)
  }
  if (!reply$is_done) {
    stop(errorCondition(reply$value, class = "dpwb_error", call = caller))
  }
  reply$value
}

# The dot keeps R from taking an option such as `n` for the name.
dpwb_call <- function(.name, ...) {
  given <- list(...)
  is_option <- if (is.null(names(given))) logical(length(given)) else nzchar(names(given))
  options <- if (any(is_option)) list(given[is_option])
  do.call(request, c(.name, unname(given[!is_option]), options))
}

# The body of each function in functions.R. Its first arguments are data, and the others options.
analyse <- function(name, x, ...) {
  options <- mget(names(formals(sys.function(-1)))[-seq_len(1 + ...length())], parent.frame())
  request(name, as_table(x), ..., options, caller = sys.call(-1))
}

read_model <- function(path) {
  request("mixture.load", path.expand(path), caller = sys.call())
}
