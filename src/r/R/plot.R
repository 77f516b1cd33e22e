# dpwb lays a figure out, and R's graphics draw it.

# R's symbols for gnuplot's point types 1 to 15.
SYMBOLS <- c(3, 4, 8, 0, 15, 1, 16, 2, 17, 6, 25, 5, 18, 5, 18)
LEGEND_LINES <- 7 # of the margin

draw_layer <- function(layer, panel) {
  color <- if (is.null(layer$colors)) layer$style$color else layer$colors
  size <- if (is.null(layer$size)) 1 else layer$size
  x <- as.double(layer$x)
  y <- as.double(layer$y)
  half <- size * (panel$x$high - panel$x$low) / 2
  switch(
    layer$kind,
    points = graphics::points(
      x,
      y,
      col = color,
      bg = color,
      cex = size,
      pch = SYMBOLS[layer$style$mark]
    ),
    line = graphics::lines(x, y, col = color, lwd = size, lty = layer$style$dash),
    bars = graphics::rect(x - half, 0, x + half, y, col = color)
  )
}

draw_axis <- function(side, axis) {
  if (is.null(axis$names)) {
    graphics::axis(side)
  } else {
    graphics::axis(side, seq_along(axis$names), axis$names)
  }
}

draw_legend <- function(figure) {
  each <- function(pick) unlist(lapply(figure$legend, pick))
  colors <- each(function(entry) entry$style$color)
  graphics::legend(
    "topleft",
    inset = c(1, 0),
    legend = each(function(entry) entry$name),
    title = figure$legend_title,
    col = colors,
    pt.bg = colors,
    pch = each(function(entry) if (isFALSE(entry$has_mark)) NA else SYMBOLS[entry$style$mark]),
    lty = each(function(entry) if (isTRUE(entry$has_line)) entry$style$dash else 0),
    bty = "n",
    xpd = NA
  )
}

plot.dpwb <- function(x, y = NULL, xlim = NULL, ylim = NULL, ...) {
  rows <- if (!is.null(y)) as_table(y)
  shown <- if (inherits(x, "dpwb_figure")) x else request("library.overview", x, rows)
  figure <- request("library.layers", shown)
  panel <- figure$panels[[1]]
  kinds <- vapply(panel$layers, function(layer) layer$kind, "")
  if (length(figure$panels) > 1 || !all(kinds %in% c("points", "line", "bars"))) {
    stop("R cannot draw this figure; write it to a file with $save(path)", call. = FALSE)
  }
  ends <- function(axis, given) {
    if (!is.null(given)) {
      return(given)
    }
    if (isTRUE(axis$is_reversed)) c(axis$high, axis$low) else c(axis$low, axis$high)
  }
  is_log <- c(x = isTRUE(panel$x$is_log), y = isTRUE(panel$y$is_log))
  before <- graphics::par(mar = pmax(graphics::par("mar"), c(0, 0, 0, LEGEND_LINES)))
  on.exit(graphics::par(before))
  graphics::plot.new()
  logs <- paste(names(which(is_log)), collapse = "")
  graphics::plot.window(ends(panel$x, xlim), ends(panel$y, ylim), logs)
  lapply(panel$layers, draw_layer, panel)
  draw_axis(1, panel$x)
  draw_axis(2, panel$y)
  graphics::box()
  titles <- list(main = figure$title, xlab = panel$x$label, ylab = panel$y$label)
  do.call(graphics::title, utils::modifyList(titles, list(...)))
  if (length(figure$legend) > 0) {
    draw_legend(figure)
  }
  invisible(x)
}
