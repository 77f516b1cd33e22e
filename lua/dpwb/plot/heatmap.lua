-- plot.heatmap: the groups across and the columns down, as colours.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local features = require "dpwb.plot.features"
local lists = require "dpwb.lists"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

local MOST_LINES = 40 -- whose names fit on a page
local PIXELS_PER_LINE, PIXELS_AROUND, LEAST_HEIGHT = 19, 120, 260
-- The scale ends at a z-score between these, so that noise stays pale and one rare group bleaches no other.
local LEAST_END, MOST_END = 1, 3

local OPTIONS = Plot.options {}

---@param feature dpwb.plot.Feature
---@return number[]
local function z_scores(feature)
  local scores = {}
  for g, mean in ipairs(feature.means) do
    scores[g] = math.max(math.min((mean - feature.center) / feature.scale, MOST_END), -MOST_END)
  end
  return scores
end

---@param fit dpwb.Fit|dpwb.Clusters|dpwb.Posterior|dpwb.DpMeans
---@param options? dpwb.PlotHeatmapOptions
---@return dpwb.Plot
local function heatmap(fit, options)
  local clustering = results.clustering(schema.check("the fit", results.CLUSTERING, fit))
  local checked = OPTIONS:check(options)
  local all, groups = features.of(clustering, true), clustering.groups or clustering.components
  local drawn = features.strongest(all, groups, MOST_LINES)
  local cells, names, labels, largest = {}, {}, {}, LEAST_END
  for k, feature in ipairs(drawn) do
    local scores = z_scores(feature)
    cells[#drawn + 1 - k], names[#drawn + 1 - k] = scores, feature.name
    largest = math.max(largest, -lists.sorted(scores)[1], table.unpack(scores))
  end
  for g, own in ipairs(groups) do
    labels[g] = own.name or g
  end
  local panel = { x = Axis.slots("cluster", #labels, labels), y = Axis.slots(nil, #names, names) }
  panel.layers = { { kind = "image", cells = cells } }
  local note = ("Drawn are the %d of %s that differ most."):format(#drawn, text.count(#all, "line"))
  return Plot.new({
    panels = { panel },
    notes = { #drawn < #all and note or nil },
    scale = { axis = Axis.between("mean (z-score)", -largest, largest), colors = palette.SIGNED },
    height = math.max(LEAST_HEIGHT, PIXELS_AROUND + PIXELS_PER_LINE * #names),
  }, checked)
end

topics.describe(heatmap, {
  name = "plot.heatmap",
  call = "(fit, options)",
  summary = "Draws a heat map of how far each cluster lies above or below the others in each column.",
  details = "Means, and the probabilities of categories and heaps, are z-scores; the colours end at 3. "
    .. "Of more than 40 lines it draws those that differ most.",
  options = OPTIONS,
  returns = "a figure",
  example = [[
local wine = dpwb.data.example("wine"):drop "Class"
dpwb.plot.heatmap(dpwb.mixture.fit(wine, { model = "VVI", groups = 3 })):save "heatmap.svg"]],
})

return heatmap
