-- plot.probabilities: each group's chance of each category and heap.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local fail = require "dpwb.fail"
local features = require "dpwb.plot.features"
local intervals = require "dpwb.plot.intervals"
local lists = require "dpwb.lists"
local margins = require "dpwb.plot.margins"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

local MOST_LINES, MOST_PANELS = 50, 12
local THICKNESS = 0.7 -- of a line's slot
local PIXELS_PER_LINE, PIXELS_AROUND, LEAST_HEIGHT = 19, 140, 240
local PIXELS_PER_PANEL, PIXELS_BESIDE, LEAST_WIDTH = 100, 240, 640

---The levels that all the columns share, if they are few enough to have a colour each.
---@param drawn dpwb.plot.Feature[]
---@return dpwb.Label[]?
local function common_scale(drawn)
  local levels = assert(drawn[1].other.levels)
  for _, feature in ipairs(drawn) do
    local other = assert(feature.other)
    if other.kind ~= "categorical" or not lists.are_equal(other.levels, levels) then return nil end
  end
  return #levels > 2 and #levels <= palette.COLORS and levels or nil
end

---@param style dpwb.plot.Style
---@param lines integer
---@return dpwb.plot.Layer
local function strips(style, lines)
  return { kind = "strips", from = {}, x = {}, y = {}, style = style, size = THICKNESS / lines }
end

---A line for each column, with its levels end to end.
---@param drawn dpwb.plot.Feature[] each column's levels in turn
---@param g integer
---@param legend dpwb.plot.Entry[]
---@return dpwb.plot.Layer[]
local function stacked_layers(drawn, g, legend)
  local layers, lines = {}, #drawn // #legend
  for k, entry in ipairs(legend) do
    local layer = strips(entry.style, lines)
    for line = 1, lines do
      layer.from[line] = k > 1 and layers[k - 1].x[line] or 0
      layer.x[line] = layer.from[line] + drawn[(line - 1) * #legend + k].means[g]
      layer.y[line] = lines + 1 - line
    end
    layers[k] = layer
  end
  return layers
end

---A line for each level.
---@param drawn dpwb.plot.Feature[]
---@param g integer
---@param spans dpwb.plot.Intervals?
---@return dpwb.plot.Layer[]
local function level_layers(drawn, g, spans)
  local layer, lower, upper = strips(palette.style(g), #drawn), {}, {}
  for k, feature in ipairs(drawn) do
    layer.from[k], layer.x[k], layer.y[k] = 0, feature.means[g], #drawn + 1 - k
    lower[k] = spans and spans.lower[feature.position].means[g]
    upper[k] = spans and spans.upper[feature.position].means[g]
  end
  if not spans then return { layer } end
  local whiskers = intervals.layer(layer.y, lower, upper, palette.INK)
  whiskers.x, whiskers.y = whiskers.y, whiskers.x
  return { layer, whiskers }
end

---@param levels dpwb.Label[]
---@return dpwb.plot.Entry[]
local function legend_of(levels)
  local legend = {}
  for k, level in ipairs(levels) do
    local style = math.type(level) and palette.step(k, #levels) or palette.style(k)
    style.mark = palette.SQUARE
    legend[k] = { name = text.value(level), style = style }
  end
  return legend
end

---@param clustering dpwb.plot.Clustering
---@param wanted string[]?
---@return dpwb.plot.Feature[]
local function levels_of(clustering, wanted)
  local drawn = {}
  for _, name in ipairs(wanted or {}) do
    if not (clustering.others[name] or {}).levels then
      fail("the fit has no categories or heaps in column %q", name)
    end
  end
  for _, feature in ipairs(features.of(clustering)) do
    if feature.is_level and (not wanted or lists.position(wanted, feature.other.name)) then
      table.insert(drawn, feature)
    end
  end
  if not drawn[1] then fail "the fit has no categories or heaps; plot.profiles draws its means" end
  return drawn
end

local OPTIONS = Plot.options {
  {
    "columns",
    schema.list(schema.string),
    "The columns to draw; by default all that have levels.",
  },
}

---@param fit dpwb.Fit|dpwb.Clusters|dpwb.Bootstrap
---@param options? dpwb.PlotProbabilitiesOptions
---@return dpwb.Plot
local function probabilities(fit, options)
  local own, spans = intervals.split(fit)
  local clustering = results.clustering(schema.check("the fit", margins.FIT, own))
  local checked = OPTIONS:check(options)
  local all = levels_of(clustering, checked.columns)
  local groups = clustering.groups or clustering.components
  local scale = not spans and common_scale(all) or nil
  if scale and #all > MOST_LINES * #scale then scale = nil end
  local drawn = scale and all or features.strongest(all, groups, MOST_LINES)
  local figure =
    { panels = {}, notes = { spans and spans.note }, legend = scale and legend_of(scale) }
  local names = {}
  for k = #drawn, 1, scale and -#scale or -1 do
    table.insert(names, scale and drawn[k].other.name or drawn[k].name)
  end
  for g = 1, math.min(#groups, MOST_PANELS) do
    figure.panels[g] = {
      x = Axis.between("probability", 0, 1),
      y = Axis.slots(nil, #names, names),
      layers = scale and stacked_layers(drawn, g, figure.legend) or level_layers(drawn, g, spans),
      heading = ("%s (%s%%)"):format(groups[g].name or g, text.number(100 * groups[g].weight, 2)),
      column = g,
    }
  end
  if #drawn < #all then
    table.insert(
      figure.notes,
      ("Drawn are the %d of %d levels that differ most."):format(#drawn, #all)
    )
  end
  if #groups > MOST_PANELS then
    table.insert(figure.notes, ("Drawn are %d of %d clusters."):format(MOST_PANELS, #groups))
  end
  figure.columns = #figure.panels
  figure.width = math.max(LEAST_WIDTH, PIXELS_BESIDE + PIXELS_PER_PANEL * figure.columns)
  figure.height = math.max(LEAST_HEIGHT, PIXELS_AROUND + PIXELS_PER_LINE * #names)
  return Plot.new(figure, checked)
end

topics.describe(probabilities, {
  name = "plot.probabilities",
  call = "(fit, options)",
  summary = "Draws each latent class's probability of each category and heap, in a panel for each class.",
  details = "Items that share one scale are stacked. Of two categories, the second is drawn. Given a "
    .. "result of fit:bootstrap, it adds the intervals.",
  options = OPTIONS,
  returns = "a figure",
  example = [[
local penguins = dpwb.data.example "penguins"
local fit = dpwb.mixture.fit(penguins, { categorical = "Class", model = "EEE", groups = 3 })
dpwb.plot.probabilities(fit):save "classes.svg"]],
})

return probabilities
