-- plot.lines and plot.trace.
local Plot = require "dpwb.plot.object"
local curves = require "dpwb.plot.curves"
local fail = require "dpwb.fail"
local groups = require "dpwb.plot.groups"
local native = require "dpwb.native.plot"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local rows_of = require "dpwb.native.rows"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local values = require "dpwb.plot.values"

local lines = {}

local MOST_LINES = 2000 -- each is a block of data of its own for gnuplot
local MOST_NAMES_ON_AXIS = 3
local PIXELS_PER_PANEL, PIXELS_AROUND = 140, 100 -- of the height of a trace

---The rows of each level by rising x, in the order of the legend.
---@param own dpwb.plot.Groups
---@param x dpwb.Sequence
---@return {rows: dpwb.Sequence, style: dpwb.plot.Style, name: string?}[]
local function split_rows(own, x)
  if #own.levels > MOST_LINES then
    fail("`color` has %d values, and at most %d lines can be drawn", #own.levels, MOST_LINES)
  end
  local parts, by_code, names, ranks = {}, {}, {}, {}
  for k, entry in ipairs(own.legend) do
    names[entry.style] = entry.name
    ranks[entry.style] = k
  end
  for _, i in ipairs(rows_of.order({ x }, #x, { false })) do
    local code = own.codes[i]
    if not by_code[code] then
      by_code[code] = { rows = {}, style = own.styles[code], position = #parts }
      if own.has_own_colors and code then
        by_code[code].style = palette.own(tostring(own.levels[code]))
      end
      table.insert(parts, by_code[code])
    end
    table.insert(by_code[code].rows, i)
  end
  table.sort(parts, function(a, b)
    if ranks[a.style] == ranks[b.style] then return a.position < b.position end
    return (ranks[a.style] or 0) < (ranks[b.style] or 0)
  end)
  for _, part in ipairs(parts) do
    part.rows = sequence.numbers(part.rows)
    part.name = names[part.style]
    names[part.style] = nil -- lines of one style have one entry in the legend
  end
  return parts
end

---A line for each group and column. With both, the group sets the colour and the column the dash.
---@param x dpwb.Sequence
---@param columns {name: string, numbers: dpwb.Sequence}[]
---@param own dpwb.plot.Groups
---@return dpwb.plot.Curve[]
local function curves_of(x, columns, own)
  local list = {}
  for _, part in ipairs(split_rows(own, x)) do
    for k, column in ipairs(columns) do
      local curve = { x = rows_of.take(x, part.rows), y = rows_of.take(column.numbers, part.rows) }
      curve.style = part.style
      curve.name = part.name
      if #columns > 1 and own.levels[1] then
        curve.style = palette.style(#list % palette.COUNT + 1)
        curve.style.color = part.style.color
        curve.style.dash = k
        curve.name = part.name and part.name .. ", " .. column.name
      elseif #columns > 1 then
        curve.style = palette.style(k)
        curve.name = column.name
      end
      table.insert(list, curve)
    end
  end
  return list
end

local LINES_OPTIONS = Plot.options {
  { "x", values.COLUMN, "The horizontal column; by default the first of numbers." },
  { "y", schema.list(values.COLUMN), "A column for each line; by default the other numbers." },
  { "color", groups.COLOR, "A column, or a label for each row: each group gets its own line." },
  { "log", schema.choice { "x", "y", "xy" }, "The axes that are logarithmic." },
  Plot.X_RANGE,
  Plot.Y_RANGE,
}

---@param frame dpwb.Frame
---@param options table
---@return string x
---@return string[] y
local function line_columns(frame, options)
  local x = values.name(frame, options.x)
  local others = {}
  local given = options.y and frame:select(options.y)
  for _, name in ipairs(frame:numeric():names()) do
    local is_free = name ~= x and name ~= options.color and not (given and given._positions[name])
    if is_free then table.insert(others, name) end
  end
  x = x or table.remove(others, 1)
  local y = given and given:names() or others
  if not (x and y[1]) then fail "lines need two number columns; plot.points draws one" end
  if #y > palette.COUNT then
    fail("at most %d columns can be drawn as lines, not %d; name some with `y`", palette.COUNT, #y)
  end
  return x, y
end

---@param frame dpwb.Frame
---@param name string
---@param is_log any
---@return dpwb.Sequence
local function axis_column(frame, name, is_log)
  local numbers = values.column(frame, name)
  if is_log and native.extent(numbers) <= 0 then
    fail(
      "a logarithmic axis needs numbers above 0, and column %q has %s",
      name,
      text.number((native.extent(numbers)))
    )
  end
  return numbers
end

---@param frame any
---@param options? dpwb.PlotLinesOptions
---@return dpwb.Plot
function lines.lines(frame, options)
  local checked = LINES_OPTIONS:check(options)
  frame = values.frame(frame)
  local x_name, y_names = line_columns(frame, checked)
  local log = checked.log or ""
  local columns = {}
  local own = groups.of_frame(frame, checked.color)
  for k, name in ipairs(y_names) do
    columns[k] = { name = name, numbers = axis_column(frame, name, log:find "y") }
  end
  local x = axis_column(frame, x_name, log:find "x")
  local y_label = #y_names <= MOST_NAMES_ON_AXIS and table.concat(y_names, ", ") or "value"
  local axes = { x_label = x_name, y_label = y_label, log = log, x_range = checked.x_range }
  local panel, legend = curves.panel(curves_of(x, columns, own), axes)
  local notes = {}
  local unplaced = native.count_incomplete(x)
  if unplaced > 0 then
    notes[1] = ("Left out for a missing %s: %s."):format(x_name, text.count(unplaced, "row"))
  end
  return Plot.new(
    { panels = { panel }, notes = notes, legend = legend, legend_title = own.title },
    checked
  )
end

topics.describe(lines.lines, {
  name = "plot.lines",
  call = "(frame, options)",
  summary = "Draws columns as lines against another, joining the rows by rising x.",
  details = "A missing value leaves a gap.",
  options = LINES_OPTIONS,
  returns = "a figure",
  example = [[
local path = dpwb.dp.means_path(dpwb.data.example "faithful", { lambdas = { 100, 300, 1000 } })
print(dpwb.plot.lines(path, { x = "lambda", y = "groups", log = "x" }))]],
})

---@param trace dpwb.Sequence
---@param label string
---@return dpwb.plot.Figure
local function ascent(trace, label)
  local curve = {
    x = values.positions(#trace),
    y = values.numbers(trace, "the trace"),
    style = palette.style(1),
  }
  return {
    panels = { (curves.panel({ curve }, { x_label = "iteration", y_label = label })) },
    notes = {},
  }
end

---@param posterior dpwb.Posterior
---@return dpwb.plot.Figure
local function chains(posterior)
  local trace = posterior.trace
  local panels = {}
  local legend
  local own = groups.of_frame(trace, "chain")
  for _, shown in ipairs {
    { "groups", "clusters" },
    { "log_density", "log density" },
    posterior._learns_alpha and { "alpha", "alpha" } or nil,
  } do
    local list = curves_of(
      trace:column "sweep",
      { { name = shown[1], numbers = trace:column(shown[1]) } },
      own
    )
    local panel, entries = curves.panel(list, { x_label = "sweep", y_label = shown[2] })
    table.insert(panels, panel)
    panel.row = #panels
    legend = entries
  end
  return {
    panels = panels,
    rows = #panels,
    height = PIXELS_AROUND + PIXELS_PER_PANEL * #panels,
    legend = legend,
    legend_title = "chain",
    notes = {
      ("After a burn-in of %s; R-hat %.3f."):format(
        text.count(posterior.burn_in, "sweep"),
        posterior.rhat
      ),
    },
  }
end

local TRACED = results.kind("a fit, or a result of dp.mixture", "dpwb.Fit", "dpwb.Posterior")
local TRACE_OPTIONS = Plot.options { Plot.X_RANGE }

---@param result dpwb.Fit|dpwb.Posterior
---@param options? dpwb.PlotTraceOptions
---@return dpwb.Plot
function lines.trace(result, options)
  local traced = schema.check("the result", TRACED, results.part(result, "fit"))
  local checked = TRACE_OPTIONS:check(options)
  if not traced.trace then fail "this mixture was not fitted here, so it has no trace" end
  if schema.type_name(traced) == "dpwb.Fit" then
    return Plot.new(ascent(traced.trace, "log-likelihood"), checked)
  end
  if traced.chains then return Plot.new(chains(traced), checked) end
  return Plot.new(ascent(traced.trace:column "log_density", "variational bound"), checked)
end

topics.describe(lines.trace, {
  name = "plot.trace",
  call = "(result, options)",
  summary = "Draws how a fit converged, or how the chains of dp.mixture moved.",
  options = TRACE_OPTIONS,
  returns = "a figure",
  example = 'print(dpwb.plot.trace(dpwb.dp.mixture(dpwb.data.example "faithful", { sweeps = 200 })))',
})

return lines
