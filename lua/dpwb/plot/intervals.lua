-- The intervals of a bootstrap, on the plots of its fit.
local features = require "dpwb.plot.features"
local lists = require "dpwb.lists"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local intervals = {}

local DODGE, MOST_DODGE = 0.09, 0.5 -- of a slot: between two groups, and across all

---@class dpwb.plot.Intervals
---@field lower dpwb.plot.Feature[]
---@field upper dpwb.plot.Feature[]
---@field note string

---@param bootstrap dpwb.Bootstrap
---@param key "lower"|"upper"
---@return dpwb.plot.Feature[]
local function ends(bootstrap, key)
  local clustering = results.clustering(bootstrap._fit)
  clustering.components = bootstrap[key]
  return features.of(clustering)
end

---The fit of a bootstrap and its intervals; any other value as it is.
---@param result any
---@return any
---@return dpwb.plot.Intervals?
function intervals.split(result)
  if schema.type_name(result) ~= "dpwb.Bootstrap" then return result end
  local note = ("Lines span %s%% intervals."):format(text.number(100 * result.level))
  return result._fit, { lower = ends(result, "lower"), upper = ends(result, "upper"), note = note }
end

---Moves a group's places aside, so that its intervals hide no others.
---@param x dpwb.Sequence evenly spaced, or nearly
---@param g integer
---@param groups integer
---@return number[]
function intervals.dodged(x, g, groups)
  local slot = #x > 1 and (x[#x] - x[1]) / (#x - 1) or 1
  local moved = {}
  for j, place in ipairs(x) do
    moved[j] = place + slot * math.min(DODGE, MOST_DODGE / groups) * (g - (groups + 1) / 2)
  end
  return moved
end

---Upright lines, as one with breaks.
---@param x dpwb.Sequence
---@param lower number[]
---@param upper number[]
---@param style dpwb.plot.Style
---@return dpwb.plot.Layer
function intervals.layer(x, lower, upper, style)
  local solid = { color = style.color, dash = 1, symbol = "|" }
  local layer = { kind = "line", x = {}, y = {}, style = solid }
  for j, place in ipairs(x) do
    lists.extend(layer.x, { place, place, place })
    lists.extend(layer.y, { lower[j], upper[j], 0 / 0 })
  end
  return layer
end

return intervals
