-- plot.bars and plot.points: one sequence of numbers, or a result of dpwb.process.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local cloud = require "dpwb.plot.cloud"
local column = require "dpwb.native.column"
local fail = require "dpwb.fail"
local groups = require "dpwb.plot.groups"
local lists = require "dpwb.lists"
local native = require "dpwb.native.plot"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local values = require "dpwb.plot.values"

local sequences = {}

local MOST_BARS = 1000 -- more would be thinner than a dot
local BAR_FRACTION = 0.8 -- of its slot
local SPIKE_WIDTH = 0.004 -- of the axis, for a bar that stands at a number
local SLOTS_PER_MARGIN = 80

---For each type of dpwb.process: the fields with its heights and its values, and the axes' names.
local PROCESSES = {
  ["dpwb.Restaurant"] = { heights = "sizes", x_label = "table", y_label = "customers" },
  ["dpwb.Urn"] = {
    heights = "counts",
    atoms = "values",
    x_label = "value, in order of its first draw",
    y_label = "draws",
  },
  ["dpwb.Stick"] = { heights = "weights", atoms = "atoms", x_label = "piece", y_label = "weight" },
}

local HEIGHTS = schema.either(
  schema.sequence,
  results.kind("a result of dpwb.process", "dpwb.Restaurant", "dpwb.Urn", "dpwb.Stick")
)

---The bars that would show: of very many, the highest and lowest of each run of neighbours.
---@param heights dpwb.Sequence
---@param run integer
---@return integer[]
local function visible_bars(heights, run)
  local kept = {}
  for first = 1, #heights, run do
    local lowest
    local highest
    local least = 0
    local most = -math.huge
    for i = first, math.min(first + run - 1, #heights) do
      local height = heights[i]
      if height > most and height < math.huge then
        highest, most = i, height
      end
      if height < least and height > -math.huge then
        lowest, least = i, height
      end
    end
    kept[#kept + 1] = highest
    kept[#kept + 1] = lowest ~= highest and lowest or nil
  end
  return kept
end

---What a process drew from its base gives the bars their colours, places or names.
---@param atoms any[]
---@param options table
---@return dpwb.Sequence? places
local function show_atoms(atoms, options)
  if palette.is_color(atoms[1]) then
    options.color = options.color or atoms
  elseif type(atoms[1]) == "string" then
    options.labels = options.labels or atoms
  elseif not options.labels then
    return (column.numbers(atoms))
  end
end

local BARS_OPTIONS = Plot.options {
  { "labels", schema.sequence, "A name for each bar; by default they are numbered." },
  {
    "color",
    groups.COLOR,
    'A colour such as "#0072b2", one for each bar, or a group for each bar.',
  },
  Plot.Y_RANGE,
}

---@param heights dpwb.Sequence
---@return dpwb.plot.Axis
local function height_axis(heights)
  local axis = Axis.around("value", { heights, { 0 } })
  if native.extent(heights) >= 0 then axis.low = 0 end
  return axis
end

---@param given dpwb.Sequence|dpwb.Restaurant|dpwb.Urn|dpwb.Stick
---@param options? dpwb.PlotBarsOptions
---@return dpwb.Plot
function sequences.bars(given, options)
  local process = PROCESSES[schema.type_name(schema.check("the values", HEIGHTS, given))] or {}
  local checked = BARS_OPTIONS:check(options)
  local atoms = process.atoms and given[process.atoms]
  local heights = values.numbers(process.heights and given[process.heights] or given, "the values")
  local count = #heights
  local places = atoms and show_atoms(atoms, checked)
  if checked.labels and #checked.labels ~= count then
    fail("`labels` has %s for %s", text.count(#checked.labels, "name"), text.count(count, "bar"))
  end
  local names = checked.labels and lists.copy(checked.labels)
  local panel = { x = Axis.slots(process.x_label, count, names), y = height_axis(heights) }
  panel.x.low = panel.x.low - count / SLOTS_PER_MARGIN
  panel.x.high = panel.x.high + count / SLOTS_PER_MARGIN
  if places then panel.x = Axis.around("value", { places }) end
  panel.y.label = process.y_label or panel.y.label
  local own = groups.new(checked.color, count)
  local run = math.ceil(count / MOST_BARS)
  local size = places and SPIKE_WIDTH
    or (run > 1 and run or BAR_FRACTION) / (panel.x.high - panel.x.low)
  local shown = visible_bars(heights, run)
  panel.layers = groups.layers(
    own,
    shown,
    places or values.positions(count),
    heights,
    { kind = "bars", size = size }
  )
  if panel.y.low < 0 then
    local ends = { panel.x.low, panel.x.high }
    local zero = { kind = "line", x = ends, y = { 0, 0 }, style = palette.INK, size = 0.4 }
    table.insert(panel.layers, zero)
  end
  local notes = {}
  if run > 1 then
    notes[1] = ("%s; of each %d the highest is drawn."):format(text.count(count, "bar"), run)
  end
  for _, entry in ipairs(own.legend) do
    entry.style = lists.copy_fields(entry.style)
    entry.style.mark = palette.SQUARE
  end
  return Plot.new({ panels = { panel }, notes = notes, legend = own.legend }, checked)
end

topics.describe(sequences.bars, {
  name = "plot.bars",
  call = "(values, options)",
  summary = "Draws numbers as bars, or the table sizes, counts or weights of a process.",
  details = "The bars of an urn or a stick take the colours that its base drew, or stand at the numbers that it drew.",
  options = BARS_OPTIONS,
  returns = "a figure",
  example = [[
print(dpwb.plot.bars({ 59, 71, 48 }, { labels = { "Barolo", "Grignolino", "Barbera" } }))
dpwb.plot.bars(dpwb.process.polya_urn(200, { alpha = 3, base = "color" })):save "urn.svg"]],
})

local POINTS_OPTIONS = Plot.options {
  {
    "color",
    groups.COLOR,
    'A colour such as "#0072b2", one for each point, or a group for each point.',
  },
  Plot.X_RANGE,
  Plot.Y_RANGE,
}

---@param given dpwb.Sequence
---@param options? dpwb.PlotPointsOptions
---@return dpwb.Plot
function sequences.points(given, options)
  local y = values.numbers(given, "the values")
  local checked = POINTS_OPTIONS:check(options)
  local x = values.positions(#y)
  local own = groups.new(checked.color, #y)
  local panel = { x = Axis.around("index", { x }), y = Axis.around("value", { y }) }
  cloud.add(panel, { x = x, y = y, groups = own }, 1, checked)
  return Plot.new(
    { panels = { panel }, notes = cloud.notes({ y }, 1, own), legend = own.legend },
    checked
  )
end

topics.describe(sequences.points, {
  name = "plot.points",
  call = "(values, options)",
  summary = "Draws numbers against their positions.",
  options = POINTS_OPTIONS,
  returns = "a figure",
  example = [[
local restaurant = dpwb.process.crp(200, { alpha = 3 })
print(dpwb.plot.points(restaurant.labels, { x_label = "customer", y_label = "table" }))]],
})

return sequences
