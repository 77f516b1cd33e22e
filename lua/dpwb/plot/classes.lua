-- plot.directions and plot.distances: rows as a classifier sees them.
local Axis = require "dpwb.plot.axis"
local Classifier = require "dpwb.classify.object"
local Plot = require "dpwb.plot.object"
local cloud = require "dpwb.plot.cloud"
local geometry = require "dpwb.classify.geometry"
local groups = require "dpwb.plot.groups"
local lists = require "dpwb.lists"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local values = require "dpwb.plot.values"
local verdicts = require "dpwb.mixture.verdicts"

local classes = {}

local CLASSIFIER = results.kind("a result of dpwb.classify", "dpwb.Classifier")
local NEW_SIZE = 1.3
-- A logarithmic axis has no 0, so a smaller fraction of the limit is drawn at this one.
local LEAST_FRACTION = 1e-3
local LIMIT_POINTS = 60

local COLOR =
  { "color", groups.COLOR, "A column, or a label for each row. By default, the classes." }

---@param x dpwb.Sequence
---@param y dpwb.Sequence
---@param own dpwb.plot.Groups
---@param axes {x: dpwb.plot.Axis, y: dpwb.plot.Axis} which becomes the panel
---@param options table
---@return dpwb.plot.Figure
local function cloud_figure(x, y, own, axes, options)
  cloud.add(axes, { x = x, y = y, groups = own }, 1, options)
  local notes = cloud.notes({ x, y }, 1, own)
  return { panels = { axes }, notes = notes, legend = own.legend, legend_title = own.title }
end

---Adds new rows as rings, or as stars if they are rejected.
---@param figure dpwb.plot.Figure
---@param scores dpwb.Sequence[]
---@param found dpwb.Classification
local function add_new_rows(figure, scores, found)
  for _, kind in ipairs {
    { name = "new", style = palette.INK, is_rejected = false },
    { name = "new, " .. verdicts.ATYPICAL, style = palette.CENTER, is_rejected = true },
  } do
    local layer = { kind = "points", x = {}, y = {}, style = kind.style, size = NEW_SIZE }
    for i, typicality in ipairs(found.typicality) do
      if (typicality < found.level) == kind.is_rejected then
        table.insert(layer.x, scores[1][i])
        table.insert(layer.y, scores[2][i])
      end
    end
    if layer.x[1] then
      table.insert(figure.panels[1].layers, layer)
      table.insert(figure.legend, { name = kind.name, style = kind.style })
    end
  end
end

local DIRECTIONS_OPTIONS = Plot.options {
  {
    "kind",
    schema.choice { "discriminant", "principal" },
    "The directions that best part the colours, or those of most variance. By default the first, "
      .. "unless there is one class.",
  },
  COLOR,
  { "new", schema.either(schema.table, schema.sequence), "Further rows, which are drawn on top." },
  verdicts.level,
  Plot.X_RANGE,
  Plot.Y_RANGE,
}

---@param classifier dpwb.Classifier
---@param frame any
---@param options? dpwb.PlotDirectionsOptions
---@return dpwb.Plot
function classes.directions(classifier, frame, options)
  local state = schema.check("the classifier", CLASSIFIER, classifier)._state
  local checked = DIRECTIONS_OPTIONS:check(options)
  local data = Classifier.rows_for(state, frame)
  local own = checked.color and groups.of_frame(values.frame(frame), checked.color)
    or groups.new(classifier:predict(frame).labels, data.rows, "label")
  local kind = checked.kind or #own.levels > 1 and "discriminant" or "principal"
  local project, names =
    geometry.directions(state, data, kind == "discriminant" and own.codes or nil)
  local scores = project(data)
  local found = checked.new and classifier:predict(checked.new, { level = checked.level })
  local new = found and project(found._data) or {}
  local axes = {
    x = Axis.around(names[1], { scores[1], new[1] }),
    y = Axis.around(names[2], { scores[2], new[2] }),
  }
  local figure = cloud_figure(scores[1], scores[2], own, axes, checked)
  if found then add_new_rows(figure, new, found) end
  if kind == "discriminant" then
    table.insert(
      figure.notes,
      "The directions are fitted to the coloured rows, which flatters their gaps."
    )
  end
  return Plot.new(figure, checked)
end

topics.describe(classes.directions, {
  name = "plot.directions",
  call = "(classifier, frame, options)",
  summary = "Draws rows on their discriminant or principal directions, with new rows on top.",
  details = "The rows are preprocessed as for the classifier's first mixture.",
  options = DIRECTIONS_OPTIONS,
  returns = "a figure",
  example = [[
local wine = dpwb.data.example "wine"
local rule = dpwb.classify(wine:drop "Class", wine:column "Class")
print(dpwb.plot.directions(rule, wine, { color = "Class", new = wine:take { 1, 70 } }))]],
})

---@param fractions number[]
---@return dpwb.Sequence
local function drawable(fractions)
  for i, fraction in ipairs(fractions) do
    if fraction < LEAST_FRACTION then fractions[i] = LEAST_FRACTION end
  end
  return sequence.numbers(fractions)
end

---The line on which the two fractions sum to 1.
---@return dpwb.plot.Layer
local function limit_layer()
  local layer = { kind = "line", x = {}, y = {}, style = palette.INK, size = 1 }
  for k = 0, LIMIT_POINTS do
    local odds = LEAST_FRACTION ^ (1 - 2 * k / LIMIT_POINTS)
    table.insert(layer.x, odds / (1 + odds))
    table.insert(layer.y, 1 / (1 + odds))
  end
  return layer
end

local DISTANCES_OPTIONS = Plot.options {
  COLOR,
  {
    "level",
    schema.number { above = 0, below = 1 },
    verdicts.level[3],
    default = verdicts.level.default,
  },
}

---@param classifier dpwb.Classifier
---@param frame any
---@param options? dpwb.PlotDistancesOptions
---@return dpwb.Plot
function classes.distances(classifier, frame, options)
  schema.check("the classifier", CLASSIFIER, classifier)
  local checked = DISTANCES_OPTIONS:check(options)
  local found = classifier:predict(frame, { level = checked.level })
  local within, from = geometry.distances(found)
  local x, y, limit = drawable(within), drawable(from), limit_layer()
  local own = checked.color and groups.of_frame(values.frame(frame), checked.color)
    or groups.new(found.labels, #x, "label")
  local axes = {
    x = Axis.around("squared distance within the model", { x, sequence.numbers(limit.x) }, true),
    y = Axis.around("squared distance from the model", { y, sequence.numbers(limit.y) }, true),
  }
  local figure = cloud_figure(x, y, own, axes, checked)
  table.insert(figure.panels[1].layers, limit)
  local note = 'Both are fractions of the limit. Beyond the line a row is "%s", at a level of %s.'
  lists.extend(figure.notes, { note:format(verdicts.ATYPICAL, text.number(checked.level)) })
  return Plot.new(figure, checked)
end

topics.describe(classes.distances, {
  name = "plot.distances",
  call = "(classifier, frame, options)",
  summary = "Draws each row's distance within the model of its class against its distance from it.",
  details = "A row far to the right is an extreme of the usual kind, and one far up varies in a new "
    .. "way. The rows that the classifier learned from lie nearer than new ones do.",
  options = DISTANCES_OPTIONS,
  returns = "a figure",
  example = [[
local wine = dpwb.data.example "wine"
local barolo = wine:take(dpwb.range(1, 59))
local rule = dpwb.classify(barolo:drop "Class", barolo:column "Class")
print(dpwb.plot.distances(rule, wine, { color = "Class" }))]],
})

return classes
