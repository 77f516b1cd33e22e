-- plot.histogram: one column's cells, with the density that a fit gives them.
local Axis = require "dpwb.plot.axis"
local Frame = require "dpwb.data.frame"
local Plot = require "dpwb.plot.object"
local band = require "dpwb.plot.band"
local coding = require "dpwb.mixture.coding"
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local fail = require "dpwb.fail"
local groups = require "dpwb.plot.groups"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local margins = require "dpwb.plot.margins"
local native = require "dpwb.native.plot"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"
local values = require "dpwb.plot.values"

local BARS = { color = "#d9dde1", mark = palette.SQUARE, dash = 1, symbol = "#" }
local FEWEST_BINS, MOST_BINS, BINS_PER_CUBE_ROOT = 12, 80, 5
local HALF_OF_POINTS = 150 -- of a curve
local HEADROOM = 1.05
local CATEGORY_WIDTH = 0.8 -- of its slot
local MOST_PEAK = 2 -- times the highest bar; a narrow group must not flatten the bars
local PROBED_CELLS, FINEST_DECIMALS = 500, 6

---@class dpwb.plot.Bins
---@field low number the lower edge of the first
---@field width number
---@field count integer

---The power of ten that the cells were rounded to, if any.
---@param numbers dpwb.Sequence
---@return number?
local function recording_step(numbers)
  for decimals = 0, FINEST_DECIMALS do
    local is_rounded = true
    for i = 1, #numbers, #numbers // PROBED_CELLS + 1 do
      local steps = numbers[i] * 10 ^ decimals
      if math.abs(steps - (steps + 0.5) // 1) > 1e-6 * math.min(math.abs(steps), 1) then
        is_rounded = false
      end
    end
    if is_rounded then return 10 ^ -decimals end
  end
end

---Each bin spans the same number of recording steps, or the bars would show a comb.
---@param numbers dpwb.Sequence
---@param options table
---@return dpwb.plot.Bins
local function choose_bins(numbers, options)
  local low, high = native.extent(numbers)
  if options.x_range then
    low, high = table.unpack(options.x_range)
  elseif not column.first_infinite(numbers) then
    local tame = column.ranges({ names = {}, columns = { numbers }, rows = #numbers })[1]
    low, high = tame.low, tame.high
  end
  local usual =
    math.min(math.max(BINS_PER_CUBE_ROOT * (#numbers) ^ (1 / 3), FEWEST_BINS), MOST_BINS)
  local width = high / (options.bins or usual) - low / (options.bins or usual)
  local step = values.rating_step(numbers) or recording_step(numbers)
  if step then width = step * math.max((width / step + 0.5) // 1, 1) end
  if width == 0 then width = math.abs(low) end
  local first = low - (step or width) / 2
  return { low = first, width = width, count = math.floor(high / width - first / width) + 1 }
end

---@param numbers dpwb.Sequence
---@param bins dpwb.plot.Bins
---@param heaps number[]
---@param weights dpwb.Sequence?
---@return {heights: number[], on_heaps: number[], beyond: integer}
local function tally(numbers, bins, heaps, weights)
  local found =
    { heights = lists.filled(bins.count, 0), on_heaps = lists.filled(#heaps, 0), beyond = 0 }
  local total = 0
  for i, value in ipairs(numbers) do
    local weight = value == value and (weights and weights[i] or 1) or 0
    local heap, bin = lists.position(heaps, value), (value - bins.low) // bins.width + 1
    total = total + weight
    if heap then
      found.on_heaps[heap] = found.on_heaps[heap] + weight
    elseif found.heights[bin] then
      found.heights[bin] = found.heights[bin] + weight / bins.width
    elseif weight > 0 then
      found.beyond = found.beyond + 1
    end
  end
  for _, sums in ipairs { found.heights, found.on_heaps } do
    for k, sum in ipairs(sums) do
      sums[k] = sum / total
    end
  end
  return found
end

---@param axis dpwb.plot.Axis
---@param bins dpwb.plot.Bins
---@param heights number[]
---@return dpwb.plot.Layer
local function bar_layer(axis, bins, heights)
  local layer = { kind = "bars", x = {}, y = heights, style = BARS }
  layer.size = bins.width / (axis.high - axis.low)
  for k in ipairs(heights) do
    layer.x[k] = bins.low + (k - 0.5) * bins.width
  end
  return layer
end

---Adds the whole density, and over it each group's part.
---@param figure dpwb.plot.Figure
---@param parts dpwb.plot.Margin[]
---@param x number[]
---@param kind "line"|"points"
local function add_densities(figure, parts, x, kind)
  local names = lists.pluck(parts, "name")
  local own, layers = groups.new(names, #names), figure.panels[1].layers
  table.insert(
    layers,
    { kind = kind, x = x, y = margins.sum(parts), style = palette.INK, size = 1.5 }
  )
  figure.legend =
    lists.extend({ { name = "all", style = palette.INK } }, parts[2] and own.legend or {})
  figure.legend_title = "fitted"
  if parts[2] then
    for k, part in ipairs(parts) do
      table.insert(layers, { kind = kind, x = x, y = part.y, style = own.styles[own.codes[k]] })
    end
  end
  for _, entry in ipairs(figure.legend) do
    entry.has_line, entry.has_mark = kind == "line", kind == "points"
  end
end

---@param frame dpwb.Frame
---@param categories dpwb.OtherColumn
---@param options table
---@return dpwb.plot.Figure
local function of_categories(frame, categories, options)
  local count = #categories.levels
  local bins = { low = -0.5, width = 1, count = count }
  local axis = Axis.slots(categories.name, count, categories.levels)
  local found = tally(coding.categories(frame, categories), bins, {}, options.row_weights)
  local layer = bar_layer(axis, { low = 0.5, width = 1, count = count }, found.heights)
  layer.size = CATEGORY_WIDTH * layer.size
  local figure = { panels = { { x = axis, layers = { layer } } }, notes = {} }
  if options.fit then
    local levels = Frame.new({ "level" }, { lists.copy(categories.levels) }):column "level"
    add_densities(
      figure,
      margins.at(options.fit, { [categories.name] = levels }),
      layer.x,
      "points"
    )
  end
  return figure
end

---@param figure dpwb.plot.Figure
---@param heaped dpwb.OtherColumn
---@param shares number[]
---@param fit dpwb.Fit|dpwb.Clusters
local function note_heaps(figure, heaped, shares, fit)
  local fitted = margins.sum(margins.at(fit, { [heaped.name] = lists.copy(heaped.levels) }))
  for k, value in ipairs(heaped.levels) do
    local note = "Not drawn: a heap of %.1f%% of the cells at %s, where the fit has %.1f%%."
    table.insert(figure.notes, note:format(100 * shares[k], text.value(value), 100 * fitted[k]))
  end
end

---@param numbers dpwb.Sequence
---@param heaps number[]
---@return dpwb.Sequence
local function off_heaps(numbers, heaps)
  if not heaps[1] then return numbers end
  local rest = {}
  for i, value in ipairs(numbers) do
    rest[i] = lists.position(heaps, value) and 0 / 0 or value
  end
  return values.numbers(rest, "the cells off the heaps")
end

---@param frame dpwb.Frame
---@param name string
---@param other dpwb.OtherColumn?
---@param options table
---@return dpwb.plot.Figure
local function of_numbers(frame, name, other, options)
  local numbers, heaps = values.column(frame, name), other and other.levels or {}
  local bins = choose_bins(off_heaps(numbers, heaps), options)
  local axis = Axis.around(name, { { bins.low, bins.low + bins.count * bins.width } })
  axis.is_whole = select(3, native.extent(numbers))
  axis:adjust(nil, options.x_range)
  local found = tally(numbers, bins, heaps, options.row_weights)
  local figure =
    { panels = { { x = axis, layers = { bar_layer(axis, bins, found.heights) } } }, notes = {} }
  if found.beyond > 0 then
    figure.notes[1] = ("Beyond the axis: %s."):format(text.count(found.beyond, "cell"))
  end
  if options.fit then
    local x = margins.points(options.fit, name, axis, HALF_OF_POINTS)
    add_densities(figure, margins.at(options.fit, { [name] = x }), x, "line")
    if options.draws and options.draws[1] then band.add(figure, options.draws, name, x) end
  end
  if other and heaps[1] then note_heaps(figure, other, found.on_heaps, options.fit) end
  return figure
end

local FIT = results.kind(
  "a fit, or a result of cluster or dp.mixture",
  "dpwb.Fit",
  "dpwb.Clusters",
  "dpwb.Posterior"
)

local OPTIONS = Plot.options {
  { "x", values.COLUMN, "The column: by default the fit's first, or the first of numbers." },
  { "fit", FIT, "Its density is drawn, and each group's part of that. Draws add a credible band." },
  { "bins", schema.integer { least = 1, most = 1000 }, "About how many bars there are." },
  { "row_weights", schema.sequence, "How many times each row counts." },
  Plot.X_RANGE,
  Plot.Y_RANGE,
}

---@param frame dpwb.Frame
---@param options table
---@return string
---@return dpwb.OtherColumn?
local function drawn_column(frame, options)
  local clustering = options.fit and results.clustering(options.fit)
  local usual = clustering and clustering.columns[1] or frame:numeric():names()[1] or 1
  local name = assert(values.name(frame, options.x or usual))
  if clustering and not margins.has(options.fit, name) then
    fail("the fit has no density for column %q", name)
  end
  if clustering or not columns.is_text(frame:column(name)) then
    return name, clustering and clustering.others[name]
  end
  local levels = lists.sorted(select(2, input.labels(frame:column(name))))
  if not levels[1] then fail("there is nothing to plot in column %q", name) end
  return name, { name = name, kind = "categorical", levels = levels }
end

---@param frame any
---@param options? dpwb.PlotHistogramOptions
---@return dpwb.Plot
local function histogram(frame, options)
  local checked = OPTIONS:check(options)
  if schema.type_name(checked.fit) == "dpwb.Posterior" then
    checked.draws = checked.fit:_has_draws() and checked.fit:draws() or nil
    checked.fit = checked.fit:fit()
  end
  frame = values.frame(frame)
  checked.row_weights = checked.row_weights
    and training.checked_weights(checked.row_weights, #frame)
  local name, other = drawn_column(frame, checked)
  local is_categorical = other ~= nil and other.kind == "categorical"
  local figure = is_categorical and of_categories(frame, assert(other), checked)
    or of_numbers(frame, name, other, checked)
  local panel, gaps = figure.panels[1], column.missing(frame:column(name))
  local highest = math.max(table.unpack(panel.layers[1].y))
  local peak = panel.layers[2] and math.max(table.unpack(panel.layers[2].y)) or 0
  local top = HEADROOM * math.max(highest, math.min(peak, MOST_PEAK * highest))
  panel.y = Axis.between(is_categorical and "share" or "density", 0, top > 0 and top or 1)
  if gaps > 0 then table.insert(figure.notes, ("Missing: %s."):format(text.count(gaps, "cell"))) end
  return Plot.new(figure, checked)
end

topics.describe(histogram, {
  name = "plot.histogram",
  call = "(frame, options)",
  summary = "Draws a histogram of one column, with a fit's density and each group's part of it.",
  details = "Categories get a bar each. Heaps and wild cells are counted below the plot.",
  options = OPTIONS,
  returns = "a figure",
  example = [[
local faithful = dpwb.data.example "faithful"
local fit = dpwb.mixture.fit(faithful, { model = "VVV", groups = 2 })
print(dpwb.plot.histogram(faithful, { x = "waiting", fit = fit }))]],
})

return histogram
