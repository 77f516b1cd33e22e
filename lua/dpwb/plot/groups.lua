-- Turns the option `color` into a style for each row, and a legend.
local Axis = require "dpwb.plot.axis"
local background = require "dpwb.mixture.background"
local column = require "dpwb.native.column"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local native = require "dpwb.native.plot"
local palette = require "dpwb.plot.palette"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"

local groups = {}

---@class dpwb.plot.Groups
---@field codes dpwb.Sequence each row's level, or false
---@field levels (string|number)[]
---@field styles table<integer|false, dpwb.plot.Style> by code
---@field style_of table<string|number, dpwb.plot.Style> by level
---@field order dpwb.plot.Style[] in which they are drawn
---@field legend dpwb.plot.Entry[]
---@field title? string
---@field has_own_colors? boolean
---@field are_amounts? boolean

local MOST_NUMBERS = 12 -- that are always taken for the names of groups
local MOST_EMPTY_CLUSTERS = 2 -- with more gaps, numbers are taken for names
local SPARSEST_NUMBERING = 10 -- clusters' numbers reach at most this many times their count

groups.COLOR = schema.either(schema.string, schema.sequence)

---@param levels (string|number)[]
---@param test fun(level: any): any
---@return boolean
local function all(levels, test)
  for _, level in ipairs(levels) do
    if not test(level) then return false end
  end
  return true
end

---The codes that get a style of their own: all, or else those of the largest groups.
---@param self dpwb.plot.Groups
---@param outlier integer? the code that is no group's
---@return integer[]
local function styled_codes(self, outlier)
  local codes = lists.up_to(#self.levels)
  if outlier then table.remove(codes, outlier) end
  if #codes > palette.COUNT then
    local sizes = lists.copy(column.count_codes(self.codes, #self.levels))
    lists.sort_falling(codes, sizes)
    codes = lists.first(codes, palette.COUNT - 1)
  end
  return lists.sort_by(codes, self.levels)
end

---@param self dpwb.plot.Groups
---@param name string
---@param style dpwb.plot.Style
---@param is_behind? boolean
local function add_entry(self, name, style, is_behind)
  table.insert(self.legend, { name = name, style = style })
  table.insert(self.order, is_behind and 1 or #self.order + 1, style)
end

---@param level any
---@return boolean
local function is_style_number(level)
  return math.type(level) ~= nil and level % 1 == 0 and level >= 1 and level <= palette.COUNT
end

---@param self dpwb.plot.Groups
local function style_levels(self)
  local outlier = background.find_label(self.levels)
  local codes = styled_codes(self, outlier)
  local last = self.levels[codes[#codes]]
  -- Cluster 3 has the third style in every plot, even where cluster 2 has no row.
  local is_numbered = last
    and all(self.levels, function(level)
      return is_style_number(level) or level == background.LABEL
    end)
    and last <= #codes + MOST_EMPTY_CLUSTERS
  for code = 1, #self.levels do
    self.styles[code] = palette.REST
  end
  for k, code in ipairs(codes) do
    local level = self.levels[code]
    local style = palette.style(is_numbered and math.tointeger(level) or k)
    self.styles[code], self.style_of[level] = style, style
    add_entry(self, type(level) == "string" and level or text.value(level), style)
  end
  local others = #self.levels - #codes - (outlier and 1 or 0)
  if others > 0 then add_entry(self, text.count(others, "other"), palette.REST, true) end
  if outlier then
    self.styles[outlier] = palette.OUTLIER
    add_entry(self, background.LABEL, palette.OUTLIER, true)
  end
end

---Amounts fall into round intervals, from light to dark.
---@param self dpwb.plot.Groups
local function style_intervals(self)
  local low, high = native.extent(column.numbers(self.levels))
  local breaks, step = Axis.round_values(low, high, palette.COLORS - 1)
  local first = (breaks[1] or high) > low and math.floor(low / step) or math.floor(low / step + 0.5)
  local count = math.min(math.max(math.ceil(high / step - 1e-9) - first, 1), palette.COLORS)
  for k = 1, count do
    local from = Axis.number((first + k - 1) * step, step)
    local to = Axis.number((first + k) * step, step)
    add_entry(self, from .. " to " .. to, palette.step(k, count))
  end
  for code, level in ipairs(self.levels) do
    local interval = math.floor(level / step - first + 1)
    self.styles[code] = self.order[math.max(math.min(interval, count), 1)]
  end
end

---Many different numbers are amounts, unless they count up as the numbers of clusters do.
---@param levels (string|number)[]
---@return boolean
local function are_amounts(levels)
  if #levels <= MOST_NUMBERS or not all(levels, math.type) then return false end
  local low, high, is_whole = native.extent(column.numbers(levels))
  return not (is_whole and math.abs(low) <= #levels and high <= SPARSEST_NUMBERING * #levels)
end

---@param labels dpwb.Sequence|string|nil a label for each row, or one colour for all
---@param rows integer
---@param title? string
---@return dpwb.plot.Groups
function groups.new(labels, rows, title)
  local self = { styles = {}, style_of = {}, order = {}, legend = {}, title = title }
  if type(labels) ~= "string" and labels then
    self.codes, self.levels = input.labels(labels, spelling.option "color")
    if #self.codes ~= rows then
      fail("`color` has %s for %s", text.count(#self.codes, "label"), text.count(rows, "row"))
    end
  else
    if labels and not palette.is_color(labels) then
      fail('`color` must be labels or a colour such as "#0072b2", not %q', labels)
    end
    self.codes, self.levels = input.labels({}, nil, rows)
    self.styles[false] = labels and palette.own(tostring(labels)) or palette.style(1)
    self.order[1] = self.styles[false]
    return self
  end
  if self.levels[1] and all(self.levels, palette.is_color) then
    self.has_own_colors = true
    self.order[1] = palette.own(palette.INK.color)
    for code in ipairs(self.levels) do
      self.styles[code] = self.order[1]
    end
  elseif are_amounts(self.levels) then
    self.are_amounts = true
    style_intervals(self)
  elseif self.levels[1] then
    style_levels(self)
  end
  self.styles[false] = palette.MISSING
  if column.missing(self.codes) > 0 then add_entry(self, "missing", palette.MISSING, true) end
  return self
end

---The same for a frame, where `color` may name a column.
---@param frame dpwb.Frame
---@param color dpwb.Sequence|string|nil
---@return dpwb.plot.Groups
function groups.of_frame(frame, color)
  if type(color) ~= "string" or (palette.is_color(color) and not frame._positions[color]) then
    return groups.new(color, #frame)
  end
  return groups.new(frame:column(color), #frame, color)
end

---The given rows as one layer for each style.
---@param self dpwb.plot.Groups
---@param rows integer[]
---@param x dpwb.Sequence
---@param y dpwb.Sequence
---@param template {kind: string, size: number?}
---@return dpwb.plot.Layer[]
function groups.layers(self, rows, x, y, template)
  local layers, by_style = {}, {}
  for k, style in ipairs(self.order) do
    local colors = self.has_own_colors and style ~= palette.MISSING and {} or nil
    layers[k] =
      { kind = template.kind, size = template.size, style = style, x = {}, y = {}, colors = colors }
    by_style[style] = layers[k]
  end
  for _, i in ipairs(rows) do
    local code = self.codes[i]
    local layer = by_style[self.styles[code]]
    table.insert(layer.x, x[i])
    table.insert(layer.y, y[i])
    if layer.colors then table.insert(layer.colors, self.levels[code]) end
  end
  return layers
end

return groups
