-- plot.criteria and plot.profiles.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local curves = require "dpwb.plot.curves"
local fail = require "dpwb.fail"
local features = require "dpwb.plot.features"
local groups = require "dpwb.plot.groups"
local intervals = require "dpwb.plot.intervals"
local lettering = require "dpwb.plot.lettering"
local lists = require "dpwb.lists"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local values = require "dpwb.plot.values"

local fits = {}

local MOST_NAMED_MODELS = 14 -- all of mclust's, and each colour twice
local RING_SIZE = 2.6 -- wide enough to go round a mark
local CRITERION_LABELS = { icl_andrews = "ICL (Andrews)", loglik = "log-likelihood" }

---@param grid dpwb.Grid
---@param key string
---@return any[]
local function distinct(grid, key)
  local list = {}
  for _, cell in ipairs(grid.cells) do
    list[#list + 1] = cell[key]
  end
  return lists.sorted(lists.distinct(list))
end

---Each model's best score at each value of `key`. The best model comes first.
---@param grid dpwb.Grid
---@param criterion string
---@param key string
---@return dpwb.plot.Curve[]
local function model_curves(grid, criterion, key)
  local x = distinct(grid, key)
  local list = {}
  local scores = {}
  local has_families = #distinct(grid, "family") > 1
  for _, cell in ipairs(criteria.rank(grid.cells, criterion)) do
    local name = (has_families and cell.family .. ":" or "") .. cell.model
    if cell[key] and not scores[name] then
      scores[name] = {}
      table.insert(list, { name = name, x = x, y = {} })
    end
    if cell[key] then scores[name][cell[key]] = scores[name][cell[key]] or cell[criterion] end
  end
  for k, curve in ipairs(list) do
    for i, value in ipairs(x) do
      curve.y[i] = scores[curve.name][value] or (0 / 0)
    end
    curve.style = k <= MOST_NAMED_MODELS and palette.style(k) or palette.REST
    if k > MOST_NAMED_MODELS then
      curve.name = k == #list and text.count(#list - MOST_NAMED_MODELS, "other") or nil
    end
  end
  return list
end

local GRID = results.kind("a result of mixture.grid", "dpwb.Grid")
local CRITERIA_OPTIONS = Plot.options {
  { "criterion", criteria.kind, "The score to draw.", default = "bic" },
  {
    "x",
    schema.choice { "groups", "factors" },
    "What it is drawn against: the groups, unless only the factors vary.",
  },
  Plot.Y_RANGE,
}

---@param grid dpwb.Grid
---@param options? dpwb.PlotCriteriaOptions
---@return dpwb.Plot
function fits.criteria(grid, options)
  grid = results.part(grid, "grid")
  schema.check("the grid", GRID, grid)
  local checked = CRITERIA_OPTIONS:check(options)
  local criterion = checked.criterion
  local counts = { groups = #distinct(grid, "groups"), factors = #distinct(grid, "factors") }
  local key = checked.x or counts.groups == 1 and counts.factors > 1 and "factors" or "groups"
  if counts[key] == 0 then fail '`x = "factors"` needs a factor model, and the grid has none' end
  local winner = grid:best(criterion)
  local other = key == "groups" and "factors" or "groups"
  local label = (CRITERION_LABELS[criterion] or criterion:upper()) .. " (larger is better)"
  local panel, legend = curves.panel(
    model_curves(grid, criterion, key),
    { x_label = "number of " .. key, y_label = label }
  )
  local ring = {
    kind = "points",
    x = { winner[key] },
    y = { winner[criterion] },
    style = palette.RING,
    size = RING_SIZE,
  }
  table.insert(panel.layers, ring)
  local notes = { ("The ring marks the best: %s."):format(cells.title(winner)) }
  if counts[other] > 1 then notes[2] = ("Each point is at its best number of %s."):format(other) end
  return Plot.new(
    { panels = { panel }, notes = notes, legend = legend, legend_title = "model" },
    checked
  )
end

topics.describe(fits.criteria, {
  name = "plot.criteria",
  call = "(grid, options)",
  summary = "Draws each model's BIC, or another criterion, against the number of groups.",
  details = "The legend ranks the best 14 models, and the others are grey. A cell without a score leaves a gap.",
  options = CRITERIA_OPTIONS,
  returns = "a figure",
  example = [[
local grid = dpwb.mixture.grid(dpwb.data.example "faithful", { groups = dpwb.range(1, 4) })
dpwb.plot.criteria(grid):save "bic.svg"]],
})

---@param drawn dpwb.plot.Feature[] with the levels last
---@param is_scaled boolean
---@return string
local function profile_label(drawn, is_scaled)
  if drawn[1].is_level then return "probability" end
  local label = drawn[#drawn].is_level and "mean or probability" or "mean"
  return is_scaled and label .. " (z-score)" or label
end

---A group's value of each feature.
---@param drawn dpwb.plot.Feature[]
---@param g integer
---@param units dpwb.plot.Feature[]? those that make z-scores
---@return number[]
local function heights(drawn, g, units)
  local y = {}
  for j, feature in ipairs(drawn) do
    y[j] = units and (feature.means[g] - units[j].center) / units[j].scale or feature.means[g]
  end
  return y
end

---@param panel dpwb.plot.Panel
---@param list dpwb.plot.Curve[]
---@param spans dpwb.plot.Intervals
---@param units dpwb.plot.Feature[]?
local function add_intervals(panel, list, spans, units)
  local reached = {}
  for g, curve in ipairs(list) do
    local lower, upper = heights(spans.lower, g, units), heights(spans.upper, g, units)
    table.insert(panel.layers, intervals.layer(curve.x, lower, upper, curve.style))
    lists.extend(reached, { curve.y, lower, upper })
  end
  panel.y = Axis.around(panel.y.label, reached)
end

local PROFILES_OPTIONS = Plot.options {
  {
    "own_units",
    schema.boolean,
    "Whether to draw the data's units where the fit was standardized.",
    default = false,
  },
  Plot.Y_RANGE,
}

---@param fit dpwb.Fit|dpwb.Clusters|dpwb.Posterior|dpwb.DpMeans
---@param options? dpwb.PlotProfilesOptions
---@return dpwb.Plot
function fits.profiles(fit, options)
  local result, spans = intervals.split(fit)
  local clustering = results.clustering(schema.check("the fit", results.CLUSTERING, result))
  local checked = PROFILES_OPTIONS:check(options)
  local drawn = features.of(clustering)
  local names = lists.pluck(drawn, "name")
  local is_scaled = clustering.scale ~= nil and not checked.own_units and not drawn[1].is_level
  local numbers = values.as_numbers(names)
  local labels = {}
  local list = {}
  for g, component in ipairs(clustering.groups or clustering.components) do
    labels[g] = component.name or g
  end
  local own = groups.new(labels, #labels)
  for g, component in ipairs(clustering.groups or clustering.components) do
    local curve =
      { x = numbers or values.positions(#names), y = {}, style = own.styles[own.codes[g]] }
    curve.y = heights(drawn, g, is_scaled and drawn or nil)
    if spans then curve.x = intervals.dodged(curve.x, g, #labels) end
    if curve.style ~= palette.REST then
      curve.name = ("%s (%s%%)"):format(labels[g], text.number(100 * component.weight, 2))
    elseif g == #labels then
      curve.name = own.legend[#own.legend].name
    end
    list[g] = curve
  end
  local axes = { x_label = "column", y_label = profile_label(drawn, is_scaled) }
  axes.x = not numbers and Axis.slots(nil, #names, names) or nil
  local panel, legend = curves.panel(list, axes)
  if spans then add_intervals(panel, list, spans, is_scaled and drawn or nil) end
  local figure = { panels = { panel }, notes = { spans and spans.note }, legend = legend }
  figure.legend_title, figure.width = "cluster", axes.x and lettering.width_for_names(#names)
  return Plot.new(figure, checked)
end

topics.describe(fits.profiles, {
  name = "plot.profiles",
  call = "(fit, options)",
  summary = "Draws each cluster's mean across the columns, with its weight in the legend.",
  details = "It also takes a result of cluster, dp.mixture or dp.means. A category or a heap is drawn as its "
    .. "probability. Beside numbers that were standardized, all are z-scores. "
    .. "Given a result of fit:bootstrap, it adds the intervals.",
  options = PROFILES_OPTIONS,
  returns = "a figure",
  example = [[
local wine = dpwb.data.example("wine"):drop "Class"
dpwb.plot.profiles(dpwb.mixture.fit(wine, { model = "VVI", groups = 3 })):save "profiles.svg"]],
})

return fits
