-- plot.scatter and plot.pairs: rows as points, with the ellipses of a fit.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local cloud = require "dpwb.plot.cloud"
local contours = require "dpwb.plot.contours"
local ellipse = require "dpwb.plot.ellipse"
local fail = require "dpwb.fail"
local groups = require "dpwb.plot.groups"
local information = require "dpwb.mixture.information"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local values = require "dpwb.plot.values"

local scatter = {}

local USUAL_PAIRED, MOST_PAIRED = 6, 15
local PIXELS_PER_PANEL, PIXELS_BESIDE, LEAST_WIDTH = 145, 80, 640
local HEIGHT_PER_WIDTH = 0.95 -- at which the panels of pairs are about square
local MOST_ELLIPSES = 100 -- more would hide the rows
local MOST_UNDER_COLOR = 3000 -- points; above more, an ellipse would be lost in its own colour
local MOST_OVERHANG = 0.2 -- how far past the rows an axis follows an ellipse

---What the panels of one figure have in common.
---@class dpwb.plot.Scene
---@field frame dpwb.Frame
---@field groups dpwb.plot.Groups
---@field components dpwb.Component[]
---@field others table<string, dpwb.OtherColumn>
---@field transform? dpwb.Curve[]
---@field positions table<string, integer> of the fit's columns
---@field is_colored_by_fit boolean
---@field is_jittered? boolean
---@field options table

---The fit's own labels will do for a frame without its columns, such as one of factor scores.
---@param frame dpwb.Frame
---@param fit any
---@param columns string[]
---@return dpwb.Sequence
local function labels_by(frame, fit, columns)
  for _, name in ipairs(columns) do
    if not frame._positions[name] then
      if fit.labels and #fit.labels == #frame then return fit.labels end
      fail("the frame lacks the fit's column %q; give the labels as `color`", name)
    end
  end
  return fit:predict(frame).labels
end

---@param data any
---@param options table
---@return dpwb.plot.Scene
local function new_scene(data, options)
  local frame = values.frame(data)
  local fit = options.fit
  if options.contours then contours.check(fit) end
  local scene = { frame = frame, components = {}, others = {}, positions = {}, options = options }
  local clustering = fit and results.clustering(fit)
  if clustering and not clustering.inputs then
    scene.components = clustering.components
    scene.others = clustering.others
    scene.transform = clustering.transform
    for j, name in ipairs(clustering.columns) do
      scene.positions[name] = j
    end
  end
  scene.is_colored_by_fit = fit and (not options.color or options.color == fit.labels)
  if scene.is_colored_by_fit then
    scene.groups = groups.new(
      options.color or labels_by(frame, fit, clustering.inputs or clustering.columns),
      #frame,
      "cluster"
    )
  else
    scene.groups = groups.of_frame(frame, options.color)
  end
  return scene
end

---@param scene dpwb.plot.Scene
---@param name string
---@return dpwb.OtherColumn? if the fit takes the column as categories
local function categories_of(scene, name)
  local other = scene.others[name]
  return other and other.kind == "categorical" and other or nil
end

---The fraction of a column's variance that lies between the components. Categories show less than
---numbers do, and score below 0. A column that the fit lacks scores -2.
---@param scene dpwb.plot.Scene
---@param name string
---@return number
local function separation(scene, name)
  local j = scene.positions[name]
  local mean = 0
  local between = 0
  if not j then return -2 end
  if categories_of(scene, name) then
    return -math.exp(-information.of_categories(scene.components, name))
  end
  for _, own in ipairs(scene.components) do
    mean = mean + own.weight * own.mean[j]
  end
  for _, own in ipairs(scene.components) do
    between = between + own.weight * (own.mean[j] - mean) ^ 2
  end
  local data = { names = { name }, columns = { scene.frame:column(name) }, rows = #scene.frame }
  local fraction = between / input.moments(data)[1].variance
  return fraction < math.huge and fraction or 0
end

---Up to `most` columns of numbers or of a fit's categories, in the frame's order: the first, or
---those that best part the components of a fit.
---@param scene dpwb.plot.Scene
---@param most integer
---@param taken? string
---@return string[] names
---@return integer candidates
local function usual_columns(scene, most, taken)
  local names = {}
  local scores = {}
  local order = scene.frame._positions
  local is_number = scene.frame:numeric()._positions
  for _, name in ipairs(scene.frame._names) do
    local is_free = name ~= taken and name ~= scene.options.color
    if is_free and (is_number[name] or categories_of(scene, name)) then
      scores[name] = separation(scene, name)
      table.insert(names, name)
    end
  end
  table.sort(names, function(a, b)
    return scores[a] > scores[b] or (scores[a] == scores[b] and order[a] < order[b])
  end)
  local chosen = lists.first(names, most)
  table.sort(chosen, function(a, b)
    return order[a] < order[b]
  end)
  return chosen, #names
end

---Whether the components are Gaussian or t in a column, if they have a spread at all.
---@param scene dpwb.plot.Scene
---@param name string
---@return boolean
local function is_plain(scene, name)
  return not scene.others[name] or scene.others[name].kind == "heaps"
end

---Ellipses over plain numbers, centres over counts, and nothing over categories.
---@param scene dpwb.plot.Scene
---@param x_name string
---@param y_name string
---@return dpwb.plot.Layer[]
local function component_layers(scene, x_name, y_name)
  local i = scene.positions[x_name]
  local j = scene.positions[y_name]
  local layers = {}
  if not (i and j) or categories_of(scene, x_name) or categories_of(scene, y_name) then
    return layers
  end
  local is_elliptical = is_plain(scene, x_name) and is_plain(scene, y_name)
  for g = 1, math.min(#scene.components, MOST_ELLIPSES) do
    local component = scene.components[g]
    local x, y
    if is_elliptical then
      x, y = ellipse(component, i, j, scene.options.level, scene.transform)
    end
    if x then
      local own = scene.groups.style_of[component.name or g] or palette.REST
      local color = scene.is_colored_by_fit and own.color or palette.INK.color
      local style = { color = color, dash = 1, symbol = palette.INK.symbol }
      table.insert(layers, { kind = "line", x = x, y = y, style = style, size = 0.85 })
    else
      x, y = { component.mean[i] }, { component.mean[j] }
      table.insert(layers, { kind = "points", x = x, y = y, style = palette.CENTER, size = 2 })
    end
  end
  return layers
end

---@param scene dpwb.plot.Scene
---@param name string
---@return dpwb.plot.Axis
---@return dpwb.Sequence places of the rows along it
local function axis_for(scene, name)
  local categories = categories_of(scene, name)
  if categories then
    local axis = Axis.slots(name, #categories.levels, categories.levels)
    return axis, values.slotted(scene.frame, categories)
  end
  local numbers = values.column(scene.frame, name)
  local is_whole = Axis.around(name, { numbers }).is_whole
  local jittered = scene.options.jitter and values.jittered(scene.frame, name)
  if jittered then
    numbers = jittered
    scene.is_jittered = true
  end
  local rows = Axis.around(name, { numbers })
  local reach = MOST_OVERHANG * rows.high - MOST_OVERHANG * rows.low
  local spans = { numbers }
  for k, layer in ipairs(component_layers(scene, name, name)) do
    spans[k + 1] = layer.x
  end
  local axis = Axis.around(name, spans)
  axis.low, axis.high = math.max(axis.low, rows.low - reach), math.min(axis.high, rows.high + reach)
  axis.is_whole = is_whole
  return axis, numbers
end

---@param scene dpwb.plot.Scene
---@param is_drawn table<string, true> the kinds of the components' layers
---@return string[]
local function component_notes(scene, is_drawn)
  local notes, percent = {}, text.number(100 * scene.options.level)
  if is_drawn.line and scene.options.contours then
    table.insert(notes, contours.NOTE)
  elseif is_drawn.line then
    table.insert(notes, ("Ellipses hold %s%% of each component."):format(percent))
  end
  if is_drawn.points then table.insert(notes, "Stars mark the centres.") end
  if notes[1] and #scene.components > MOST_ELLIPSES and not scene.options.contours then
    table.insert(notes, ("Only the first %d have one."):format(MOST_ELLIPSES))
  end
  if scene.is_jittered then table.insert(notes, "Rows are jittered around their ratings.") end
  return notes
end

---The lower triangle of panels for the columns: each later one against each earlier one.
---@param scene dpwb.plot.Scene
---@param names string[]
---@return dpwb.plot.Figure
local function triangle(scene, names)
  local side = #names - 1
  local axes, numbers, panels = {}, {}, {}
  local is_drawn = {}
  for j, name in ipairs(names) do
    axes[j], numbers[j] = axis_for(scene, name)
  end
  for row = 1, side do
    for column = 1, row do
      local panel =
        { x = axes[column]:copy(), y = axes[row + 1]:copy(), row = row, column = column }
      local points = { x = numbers[column], y = numbers[row + 1], groups = scene.groups }
      cloud.add(panel, points, side, scene.options)
      local overlay = scene.options.contours and contours.layers(scene.options.fit, panel)
      for _, layer in ipairs(overlay or component_layers(scene, names[column], names[row + 1])) do
        if #scene.frame * side > MOST_UNDER_COLOR and layer.kind == "line" then
          layer.style.color = palette.INK.color
        end
        table.insert(panel.layers, layer)
        is_drawn[layer.kind] = true
      end
      table.insert(panels, panel)
    end
  end
  local notes =
    lists.extend(component_notes(scene, is_drawn), cloud.notes(numbers, side, scene.groups))
  local legend, title = scene.groups.legend, scene.groups.title
  return {
    panels = panels,
    rows = side,
    columns = side,
    notes = notes,
    legend = legend,
    legend_title = title,
  }
end

local COLOR = {
  "color",
  groups.COLOR,
  'A column, a label for each row, or a colour such as "#0072b2". By default, the labels that the fit gives.',
}
local FIT =
  { "fit", results.CLUSTERING, "Its components are drawn as ellipses, or its centres as stars." }
local LEVEL = {
  "level",
  schema.number { above = 0, below = 1 },
  "The fraction of a component that its ellipse holds.",
  default = 0.9,
}

local CONTOURS = {
  "contours",
  schema.boolean,
  "Whether to draw contours of the whole fit's density, in place of ellipses.",
  default = false,
}
local JITTER = {
  "jitter",
  schema.boolean,
  "Whether to scatter the rows of a rating scale around their values.",
  default = true,
}

local SCATTER_OPTIONS = Plot.options {
  { "x", values.COLUMN, "The horizontal column." },
  { "y", values.COLUMN, "The vertical column." },
  COLOR,
  FIT,
  LEVEL,
  CONTOURS,
  JITTER,
  Plot.X_RANGE,
  Plot.Y_RANGE,
}

---@param frame any
---@param options? dpwb.PlotScatterOptions
---@return dpwb.Plot
function scatter.scatter(frame, options)
  local checked = SCATTER_OPTIONS:check(options)
  local scene = new_scene(frame, checked)
  local x, y = values.name(scene.frame, checked.x), values.name(scene.frame, checked.y)
  if not (x and y) then
    local usual = usual_columns(scene, (x or y) and 1 or 2, x or y)
    x = x or table.remove(usual, 1)
    y = y or usual[1]
  end
  if not (x and y) then fail "a scatter plot needs two number columns; plot.points draws one" end
  return Plot.new(triangle(scene, { x, y }), checked)
end

topics.describe(scatter.scatter, {
  name = "plot.scatter",
  call = "(frame, options)",
  summary = "Draws two columns against each other, coloured by group.",
  details = "Without x and y it takes the first two number columns or, given a fit, the two that best part its components.",
  options = SCATTER_OPTIONS,
  returns = "a figure",
  example = [[
local faithful = dpwb.data.example "faithful"
local fit = dpwb.mixture.fit(faithful, { model = "VVV", groups = 2 })
print(dpwb.plot.scatter(faithful, { x = "eruptions", y = "waiting", fit = fit }))]],
})

local PAIRS_OPTIONS = Plot.options {
  {
    "columns",
    schema.list(values.COLUMN),
    ("The columns to draw, from 2 to %d."):format(MOST_PAIRED),
  },
  COLOR,
  FIT,
  LEVEL,
  CONTOURS,
  JITTER,
}

---@param frame any
---@param options? dpwb.PlotPairsOptions
---@return dpwb.Plot
function scatter.pairs(frame, options)
  local checked = PAIRS_OPTIONS:check(options)
  local scene = new_scene(frame, checked)
  local names, candidates
  if checked.columns then
    names = scene.frame:select(checked.columns):names()
  else
    names, candidates = usual_columns(scene, USUAL_PAIRED)
  end
  if #names < 2 or #names > MOST_PAIRED then
    fail("a pairs plot needs from 2 to %d number columns, not %d", MOST_PAIRED, #names)
  end
  local figure = triangle(scene, names)
  if candidates and candidates > #names then
    table.insert(figure.notes, ("Drawn are %d of %d columns."):format(#names, candidates))
  end
  if #names > 2 then
    figure.width = math.max(LEAST_WIDTH, PIXELS_BESIDE + PIXELS_PER_PANEL * figure.columns)
    figure.height = figure.width * HEIGHT_PER_WIDTH // 1
  end
  return Plot.new(figure, checked)
end

topics.describe(scatter.pairs, {
  name = "plot.pairs",
  call = "(frame, options)",
  summary = "Draws each pair of columns, coloured by group.",
  details = "Of more than six number columns it takes the first six or, given a fit, the six that best part its components.",
  options = PAIRS_OPTIONS,
  returns = "a figure",
  example = 'dpwb.plot.pairs(dpwb.data.example "iris", { color = "Class" }):save "iris.svg"',
})

return scatter
