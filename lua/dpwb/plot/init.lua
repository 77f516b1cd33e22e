-- dpwb.plot. Each function makes a figure, which gnuplot draws when it is saved or printed.
local classes = require "dpwb.plot.classes"
local fits = require "dpwb.plot.fits"
local heatmap = require "dpwb.plot.heatmap"
local histogram = require "dpwb.plot.histogram"
local lines = require "dpwb.plot.lines"
local matrices = require "dpwb.plot.matrices"
local probabilities = require "dpwb.plot.probabilities"
local scatter = require "dpwb.plot.scatter"
local sequences = require "dpwb.plot.sequences"
local spectra = require "dpwb.plot.spectra"
local topics = require "dpwb.topics"

local plot = {
  criteria = fits.criteria,
  profiles = fits.profiles,
  probabilities = probabilities,
  heatmap = heatmap,
  histogram = histogram,
  scatter = scatter.scatter,
  pairs = scatter.pairs,
  loadings = matrices.loadings,
  coclustering = matrices.coclustering,
  bars = sequences.bars,
  points = sequences.points,
  lines = lines.lines,
  spectra = spectra,
  directions = classes.directions,
  distances = classes.distances,
  trace = lines.trace,
}

topics.describe(plot, {
  name = "plot",
  summary = "Pictures of data and results, as SVG, PNG or PDF, or in the terminal.",
  details = "Each function gives a figure: save it, or print it. Both need gnuplot.",
  example = [[
local figure = dpwb.plot.scatter(dpwb.data.example "iris", { color = "Class" })
print(figure)
figure:save "iris.svg"]],
})

return plot
