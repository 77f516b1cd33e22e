-- The plot type, and the options that every plot takes.
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local gnuplot = require "dpwb.plot.gnuplot"
local media = require "dpwb.plot.media"
local schema = require "dpwb.schema"
local script = require "dpwb.plot.script"
local topics = require "dpwb.topics"

---@class dpwb.Plot
---@field _figure dpwb.plot.Figure
local Plot = { __name = "dpwb.Plot" }
Plot.__index = Plot

topics.describe(Plot, {
  name = "figure",
  summary = "What the functions of dpwb.plot return. Printing it draws it in the terminal.",
  example = "print(dpwb.plot.bars { 3, 1, 2 })",
})

local PIXELS = schema.integer { least = 200, most = 4000 }

local RANGE = schema.kind("a list of two numbers, the lower first", "number[]", function(value)
  local ends = schema.list(schema.number()).accept(value)
  return ends and #ends == 2 and ends[1] < ends[2]
end)

---@type dpwb.Option[]
local COMMON_OPTIONS = {
  { "title", schema.string, "The text above the plot." },
  { "x_label", schema.string, "The name of the horizontal axis." },
  { "y_label", schema.string, "The name of the vertical axis." },
  { "width", PIXELS, "The width of a saved plot, in pixels of 1/96 inch." },
  { "height", PIXELS, "Its height." },
}

---@type dpwb.Option
Plot.X_RANGE = { "x_range", RANGE, "The ends of the horizontal axis." }
---@type dpwb.Option
Plot.Y_RANGE = { "y_range", RANGE, "The ends of the vertical axis." }

---A schema of these options and the common ones.
---@param own dpwb.Option[]
---@return dpwb.Schema
function Plot.options(own)
  return schema.new(own, COMMON_OPTIONS)
end

---@param figure dpwb.plot.Figure
---@param options table
---@return dpwb.Plot
function Plot.new(figure, options)
  figure.title = options.title or figure.title
  figure.width, figure.height = options.width or figure.width, options.height or figure.height
  for _, panel in ipairs(figure.panels) do
    panel.x:adjust(options.x_label, options.x_range)
    panel.y:adjust(options.y_label, options.y_range)
  end
  return setmetatable({ _figure = figure }, Plot)
end

---gnuplot reads numbers with a decimal point, whatever locale the script has set.
---@return table closing it brings that locale back
local function use_decimal_points()
  local before = os.setlocale(nil, "numeric")
  os.setlocale("C", "numeric")
  return setmetatable({}, {
    __close = function()
      os.setlocale(before, "numeric")
    end,
  })
end

---@param figure dpwb.plot.Figure
---@param format? string of a page; by default the terminal
---@return string
local function draw(figure, format)
  local _ <close> = use_decimal_points()
  local medium = format and media.page(figure, format) or media.terminal(figure)
  return medium.finish(gnuplot.run(script(figure, medium)))
end

---@param format "svg"|"png"
---@return string
function Plot:_picture(format)
  return draw(self._figure, format)
end

---@param path string
function Plot:save(path)
  local ending = schema.check("the path", files.path, path):match "%.(%a+)$" or ""
  if not media.is_format(ending:lower()) then
    fail("a plot's file name must end in .svg, .png or .pdf, and %q does not", path)
  end
  files.write(path, draw(self._figure, ending:lower()))
end

topics.describe_method(Plot, {
  name = "figure:save",
  call = "(path)",
  summary = "Writes the plot as SVG, PNG or PDF, by the ending of the path.",
  details = "A PNG has three dots for each pixel, or 288 to the inch. The file is replaced atomically.",
  example = 'dpwb.plot.bars({ 3, 1, 2 }):save "bars.svg"',
})

function Plot:__tostring()
  return draw(self._figure)
end

return Plot
