-- plot.spectra: each row as a curve across the columns.
local Axis = require "dpwb.plot.axis"
local Plot = require "dpwb.plot.object"
local chain = require "dpwb.preprocess.chain"
local curves = require "dpwb.plot.curves"
local groups = require "dpwb.plot.groups"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local topics = require "dpwb.topics"
local values = require "dpwb.plot.values"

local MOST_POINTS = 100000 -- of all curves; more make a file of megabytes and show nothing new
local THIN = 0.4
local TWO_PANELS_HIGH = 560 -- pixels

local OPTIONS = Plot.options {
  { "color", groups.COLOR, "A column, or a label for each row." },
  { "preprocess", chain.option[2], 'Steps that the rows go through first, as in "snv".' },
  Plot.X_RANGE,
  Plot.Y_RANGE,
}

---All rows of one style are one line with breaks.
---@param data dpwb.Data
---@param x dpwb.Sequence
---@param own dpwb.plot.Groups
---@param stride integer every so many rows of each style are drawn
---@return dpwb.plot.Layer[]
local function layers_of(data, x, own, stride)
  local layers, by_style, seen = {}, {}, {}
  for k, style in ipairs(own.order) do
    layers[k] = { kind = "line", x = {}, y = {}, style = style, size = THIN }
    by_style[style], seen[style] = layers[k], 0
  end
  for i = 1, data.rows do
    local style = own.styles[own.codes[i]]
    if seen[style] % stride == 0 then
      local layer = by_style[style]
      lists.extend(layer.x, x)
      table.insert(layer.x, x[#x])
      for _, column in ipairs(data.columns) do
        table.insert(layer.y, column[i])
      end
      table.insert(layer.y, 0 / 0)
    end
    seen[style] = seen[style] + 1
  end
  return layers
end

---Each colour's mean less the mean of all rows, which shows what the curves hide.
---@param data dpwb.Data
---@param x dpwb.Sequence
---@param own dpwb.plot.Groups
---@return dpwb.plot.Curve[]
local function differences(data, x, own)
  local overall, list = input.moments(data), {}
  for k, entry in ipairs(own.legend) do
    local weights = {}
    for i, code in ipairs(own.codes) do
      weights[i] = own.styles[code] == entry.style and 1 or 0
    end
    list[k] = { x = x, y = {}, style = entry.style, name = entry.name }
    for j, moments in ipairs(input.moments(data, weights)) do
      list[k].y[j] = moments.mean - overall[j].mean
    end
  end
  return list
end

---@param frame any
---@param options? dpwb.PlotSpectraOptions
---@return dpwb.Plot
local function spectra(frame, options)
  local checked = OPTIONS:check(options)
  frame = values.frame(frame)
  local own = groups.of_frame(frame, checked.color)
  local measured = own.title and frame:drop(own.title) or frame
  local steps, data = chain.fit(chain.parse(checked.preprocess), input.numeric(measured:numeric()))
  local numbers = values.as_numbers(data.names)
  local x = numbers or values.positions(#data.names)
  local stride = (data.rows * #x - 1) // MOST_POINTS + 1
  local panel = {
    x = Axis.around(numbers and "wavelength or wavenumber" or "column", { x }),
    y = Axis.around(steps[1] and chain.title(steps) or "value", data.columns),
    layers = layers_of(data, x, own, stride),
  }
  local figure = { panels = { panel }, legend_title = own.title }
  figure.notes = { stride > 1 and ("One row in %d is drawn."):format(stride) or nil }
  if own.legend[2] then
    local axes = { x = panel.x:copy(), y_label = "class mean, centred" }
    figure.panels[2], figure.legend = curves.panel(differences(data, x, own), axes)
    figure.panels[2].row = 2
    figure.rows, figure.height = 2, TWO_PANELS_HIGH
  end
  return Plot.new(figure, checked)
end

topics.describe(spectra, {
  name = "plot.spectra",
  call = "(frame, options)",
  summary = "Draws each row as a curve across the number columns, coloured by class.",
  details = "A second panel shows how each class's mean differs from the mean of all rows.",
  options = OPTIONS,
  returns = "a figure",
  example = [[
local mayonnaise = dpwb.data.example "mayonnaise"
dpwb.plot.spectra(mayonnaise, { color = "Class", preprocess = "snv" }):save "spectra.svg"]],
})

return spectra
