-- plot.loadings and plot.coclustering: matrices as colours.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local number_columns = require "dpwb.mixture.number_columns"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

local matrices = {}

local MOST_PANELS = 12 -- side by side on one page
local MOST_ROWS = 400 -- about one for each pixel of the panel
-- Pixels. A panel of loadings widens with its factors, as far as all panels have room.
local BESIDE_PANELS, NARROWEST_PANEL, PER_FACTOR, ALL_PANELS = 300, 100, 30, 400
local AROUND_LINES, PER_LINE, LEAST_HEIGHT, MOST_HEIGHT = 120, 20, 300, 640
local SQUARE_WIDTH, SQUARE_HEIGHT = 570, 490 -- of a page that leaves a square beside the colour bar

---A component's loadings in the units of the model, the first column at the top. Only plain
---numbers have any.
---@param fit dpwb.Fit
---@param g integer
---@return number[][]
local function loading_cells(fit, g)
  local cells, sources = {}, number_columns.of(fit._state)
  local loadings = number_columns.narrowed(fit.components[g].loadings, sources)
  local scale = number_columns.narrowed(fit.scale, sources)
  for j, row in ipairs(loadings) do
    local scaled = {}
    for k, loading in ipairs(row) do
      scaled[k] = loading / scale[j]
    end
    cells[#loadings + 1 - j] = scaled
  end
  return cells
end

local FIT = results.kind("a fit", "dpwb.Fit")
local OPTIONS = Plot.options {}

---@param fit dpwb.Fit
---@param options? dpwb.PlotLoadingsOptions
---@return dpwb.Plot
function matrices.loadings(fit, options)
  fit = results.part(fit, "fit")
  schema.check("the fit", FIT, fit)
  local checked = OPTIONS:check(options)
  if not fit.factors then
    fail("only pgmm and mmtfa models have loadings, and this one is of %s", fit.family)
  end
  local names = {}
  local panels = {}
  local largest = 0
  local is_shared = true
  for j, name in ipairs(fit._state.columns) do
    names[#fit._state.columns + 1 - j] = name
  end
  for g = 1, math.min(fit.groups, MOST_PANELS) do
    local cells = loading_cells(fit, g)
    panels[g] = {
      x = Axis.slots("factor", fit.factors),
      y = Axis.slots(nil, #names, names),
      layers = { { kind = "image", cells = cells } },
      heading = fit.components[g].name and tostring(fit.components[g].name) or "cluster " .. g,
      column = g,
    }
    for j, row in ipairs(cells) do
      for k, loading in ipairs(row) do
        largest = math.max(largest, math.abs(loading))
        is_shared = is_shared and loading == panels[1].layers[1].cells[j][k]
      end
    end
  end
  local notes = {}
  if is_shared then
    panels = { panels[1] }
    panels[1].heading = nil
    notes[1] = fit.groups > 1 and "All clusters share these loadings." or nil
  elseif fit.groups > #panels then
    notes[1] = ("Drawn are %d of %d clusters."):format(#panels, fit.groups)
  end
  largest = largest > 0 and largest or 1
  local label = fit.standardized and "loading (z-scores)" or "loading"
  local panel_width = math.min(PER_FACTOR * fit.factors, ALL_PANELS // #panels)
  return Plot.new({
    panels = panels,
    columns = #panels,
    notes = notes,
    scale = { axis = Axis.between(label, -largest, largest), colors = palette.SIGNED },
    width = BESIDE_PANELS + #panels * math.max(NARROWEST_PANEL, panel_width),
    height = math.max(LEAST_HEIGHT, math.min(AROUND_LINES + PER_LINE * #names, MOST_HEIGHT)),
  }, checked)
end

topics.describe(matrices.loadings, {
  name = "plot.loadings",
  call = "(fit, options)",
  summary = "Draws a factor model's loadings as colours, in a panel for each cluster unless they share them.",
  details = "Any rotation of a cluster's factors fits as well, so factor 1 of two clusters need not mean the same.",
  options = OPTIONS,
  returns = "a figure",
  example = [[
local wine = dpwb.data.example("wine"):drop "Class"
local fit = dpwb.mixture.fit(wine, { family = "pgmm", model = "CUU", groups = 3, factors = 2 })
dpwb.plot.loadings(fit):save "loadings.svg"]],
})

---The rows in order of their clusters; of very many, evenly spaced ones.
---@param posterior dpwb.Posterior
---@return integer[]
local function rows_by_cluster(posterior)
  local count = #posterior.labels
  local places = { 0 }
  local rows = {}
  local spacing = math.max(count / MOST_ROWS, 1)
  for g, size in ipairs(posterior.sizes) do
    places[g + 1] = places[g] + size
  end
  for i, label in ipairs(posterior.labels) do
    local slot = math.floor(places[label] / spacing) + 1
    rows[slot] = rows[slot] or i
    places[label] = places[label] + 1
  end
  return rows
end

---The matrix with each cluster's most typical rows first, and its first row at the top.
---@param posterior dpwb.Posterior
---@param rows integer[]
---@return number[][]
local function sorted_cells(posterior, rows)
  local matrix, labels, order, typicality, cells = {}, {}, {}, {}, {}
  for a, row in ipairs(posterior:coclustering(rows)) do
    matrix[a] = row
    labels[a] = posterior.labels[rows[a]]
    order[a] = a
    typicality[a] = 0
  end
  for a, row in ipairs(matrix) do
    for b, probability in ipairs(row) do
      if labels[a] == labels[b] then typicality[a] = typicality[a] + probability end
    end
  end
  table.sort(order, function(a, b)
    if labels[a] ~= labels[b] then return labels[a] < labels[b] end
    return typicality[a] > typicality[b] or (typicality[a] == typicality[b] and a < b)
  end)
  for position, a in ipairs(order) do
    cells[#order + 1 - position] = lists.pick(matrix[a], order)
  end
  return cells
end

local POSTERIOR = results.kind("a result of dp.mixture", "dpwb.Posterior")

---@param posterior dpwb.Posterior
---@param options? dpwb.PlotCoclusteringOptions
---@return dpwb.Plot
function matrices.coclustering(posterior, options)
  schema.check("the posterior", POSTERIOR, posterior)
  local checked = OPTIONS:check(options)
  local count = #posterior.labels
  local rows, label = rows_by_cluster(posterior), "rows, sorted by cluster"
  local panel = { x = Axis.slots(label, count), y = Axis.slots(label, count) }
  panel.y.is_reversed = true
  panel.layers = { { kind = "image", cells = sorted_cells(posterior, rows) } }
  local note = ("Drawn are %d of %s."):format(#rows, text.count(count, "row"))
  return Plot.new({
    panels = { panel },
    notes = { #rows < count and note or nil },
    scale = {
      axis = Axis.between("probability of sharing a cluster", 0, 1),
      colors = palette.AMOUNTS,
    },
    width = SQUARE_WIDTH,
    height = SQUARE_HEIGHT,
  }, checked)
end

topics.describe(matrices.coclustering, {
  name = "plot.coclustering",
  call = "(posterior, options)",
  summary = "Draws the probability that two rows share a cluster, with the rows sorted by cluster.",
  details = "Of more than 400 rows it draws 400, from each cluster in proportion.",
  options = OPTIONS,
  returns = "a figure",
  example = [[
local posterior = dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 200 })
dpwb.plot.coclustering(posterior):save "coclustering.png"]],
})

return matrices
