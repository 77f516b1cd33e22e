-- Places a figure's panels, ticks, legend and words on a page, or in a terminal's cells.
local lettering = require "dpwb.plot.lettering"
local raster = require "dpwb.plot.raster"

local layout = {}

local fitted, folded, widest = lettering.fitted, lettering.folded, lettering.widest

---What is drawn, in the units of its panel's axes.
---@class dpwb.plot.Layer
---@field kind "points"|"line"|"bars"|"image"
---@field x number[] of an image: none, as its cells fill the panel
---@field y number[] a NaN breaks a line
---@field style dpwb.plot.Style
---@field size? number of marks or of a line, against the usual; of bars, a share of the axis
---@field colors? string[] of each mark or bar
---@field cells? number[][] of an image: rows from the bottom, as values of the figure's scale

---@class dpwb.plot.Panel
---@field x dpwb.plot.Axis
---@field y dpwb.plot.Axis
---@field layers dpwb.plot.Layer[]
---@field heading? string
---@field tags? {name: string, x: number, y: number}[] names that are written on the points
---@field row? integer
---@field column? integer

---@alias dpwb.plot.Entry {name: string, style: dpwb.plot.Style, has_line: boolean?, has_mark: boolean?}

---Panels of one column share the x axis, and those of one row the y axis.
---@class dpwb.plot.Figure
---@field panels dpwb.plot.Panel[]
---@field rows? integer
---@field columns? integer
---@field title? string
---@field notes string[] sentences that go below
---@field legend? dpwb.plot.Entry[]
---@field legend_title? string
---@field scale? {axis: dpwb.plot.Axis, colors: string[]} of images
---@field width? integer in pixels, 96 to the inch
---@field height? integer

---@alias dpwb.plot.Box {left: number, top: number, right: number, bottom: number}
---@alias dpwb.plot.Words {[1]: string, x: number, y: number, align: string, role: string?, turn: number?}

---@class dpwb.plot.Page
---@field boxes dpwb.plot.Box[] of the panels; y runs downwards
---@field x_ticks dpwb.plot.Tick[][] by column
---@field y_ticks dpwb.plot.Tick[][] by row
---@field words dpwb.plot.Words[]
---@field keys {entry: dpwb.plot.Entry, x: number, y: number}[]
---@field scale? {box: dpwb.plot.Box, ticks: dpwb.plot.Tick[]}

local LONGEST_KEY = 32 -- characters
local NARROW_PAGE = 450
local MOST_HEADING_LINES = 3
local SLANT = math.sqrt(0.5)

---The work of laying out one page, whose free space shrinks from the edges inwards.
---@class dpwb.plot.Sheet
---@field figure dpwb.plot.Figure
---@field medium dpwb.plot.Medium
---@field page dpwb.plot.Page
---@field free dpwb.plot.Box
---@field rows integer
---@field columns integer
local Sheet = {}
Sheet.__index = Sheet

---@param lines string[]
---@param first {x: number, y: number, align: string, role: string?, turn: number?}
---@param spacing? number
function Sheet:write(lines, first, spacing)
  for i, line in ipairs(lines) do
    local words, offset = { line }, (i - 1) * (spacing or self.medium.line)
    for key, value in pairs(first) do
      words[key] = value
    end
    words[first.turn and "x" or "y"] = (first.turn and first.x or first.y) + offset
    table.insert(self.page.words, words)
  end
end

function Sheet:place_title_and_notes()
  local medium, free = self.medium, self.free
  local room, enlarged = free.right - free.left, medium.is_terminal and 1 or 1.25
  local title = folded(medium, self.figure.title, room / enlarged, MOST_HEADING_LINES)
  local spacing = medium.line * enlarged
  local first = { x = free.left, y = free.top + spacing / 2, align = "left", role = "title" }
  self:write(title, first, spacing)
  free.top = free.top + #title * spacing + (title[1] and not medium.is_terminal and 6 or 0)
  local prose, scale = table.concat(self.figure.notes, " "), self.figure.scale
  if scale and medium.is_terminal then prose = raster.describe_scale(scale.axis) .. " " .. prose end
  local notes = folded(medium, prose, room, 6)
  free.bottom = free.bottom - #notes * medium.line
  self:write(
    notes,
    { x = free.left, y = free.bottom + medium.line / 2, align = "left", role = "note" }
  )
  if notes[1] and not medium.is_terminal then free.bottom = free.bottom - medium.line / 2 end
end

---@param medium dpwb.plot.Medium
---@param entry dpwb.plot.Entry
---@return number
local function key_room(medium, entry)
  return medium.is_terminal and 2 or (entry.has_line and 2.2 or 1.1) * medium.line
end

---In a terminal, and on a narrow page, the legend runs along the bottom.
function Sheet:place_legend_below()
  local medium, free, legend = self.medium, self.free, self.figure.legend or {}
  local room, key_width = medium.measure "0" * LONGEST_KEY, key_room(medium, legend[1])
  local title, gap = self.figure.legend_title, medium.measure "  "
  local lead = title and fitted(medium, title, room) .. ":" or ""
  local x, row, placed = free.left + (title and medium.measure(lead) + gap or 0), 0, {}
  for i, entry in ipairs(legend) do
    local name = fitted(medium, entry.name, math.min(room, free.right - free.left - key_width))
    local width = key_width + medium.measure(name)
    if x + width > free.right then
      x, row = free.left, row + 1
    end
    placed[i], x = { name = name, x = x, row = row }, x + width + gap
  end
  free.bottom = free.bottom - (row + 1) * medium.line
  self:write({ lead }, { x = free.left, y = free.bottom + medium.line / 2, align = "left" })
  for i, own in ipairs(placed) do
    local y = free.bottom + (own.row + 0.5) * medium.line
    self.page.keys[i] = { entry = legend[i], x = own.x + key_width * 0.4, y = y }
    self:write({ own.name }, { x = own.x + key_width, y = y, align = "left" })
  end
  if not medium.is_terminal then free.bottom = free.bottom - medium.line / 3 end
end

---Elsewhere it stands at the right, in columns, or in the corner that a triangle of panels leaves.
function Sheet:place_legend_beside()
  local medium, free, legend = self.medium, self.free, self.figure.legend or {}
  local room, key_width = medium.width / 4, key_room(medium, legend[1])
  local title = folded(medium, self.figure.legend_title, room, 2)
  local top, names, width = free.top + #title * medium.line, {}, 0
  local per_column = math.max((free.bottom - top) // medium.line, 1)
  local columns = math.ceil(#legend / per_column)
  per_column = math.ceil(#legend / columns)
  for i, entry in ipairs(legend) do
    names[i] = fitted(medium, entry.name, room / columns)
    width = math.max(width, key_width + medium.measure(names[i]) + medium.line / 2)
  end
  local whole =
    math.max(width * columns, medium.measure(title[1] or ""), medium.measure(title[2] or ""))
  local left = free.right - whole
  self:write(title, { x = left, y = free.top + medium.line / 2, align = "left" })
  for i, entry in ipairs(legend) do
    local x, y =
      left + (i - 1) // per_column * width, top + ((i - 1) % per_column + 0.5) * medium.line
    self.page.keys[i] = { entry = entry, x = x + key_width * 0.4, y = y }
    self:write({ names[i] }, { x = x + key_width, y = y, align = "left" })
  end
  local covered_columns = math.ceil(whole / (free.right - free.left) * 1.2 * self.columns)
  local depth = (#title + per_column + 1) * medium.line / (free.bottom - free.top) * 1.15
  for _, panel in ipairs(self.figure.panels) do
    local is_below = (panel.row or 1) - 1 >= depth * self.rows
    if (panel.column or 1) > self.columns - covered_columns and not is_below then
      free.right = left - medium.line
    end
  end
end

---@param top number
---@param bottom number
function Sheet:place_scale(top, bottom)
  local medium, free, axis = self.medium, self.free, self.figure.scale.axis
  local ticks = lettering.vertical_ticks(medium, axis, bottom - top)
  local right = free.right - widest(medium, ticks) - 2.2 * medium.line
  local middle =
    { x = free.right - medium.line / 2, y = (top + bottom) / 2, align = "center", turn = 90 }
  self:write({ fitted(medium, axis.label or "", bottom - top) }, middle)
  local box = { left = right - medium.line, right = right, top = top, bottom = bottom }
  self.page.scale, free.right = { box = box, ticks = ticks }, box.left - medium.line
end

---Takes room at the left for the y axes, given the height of a panel.
---@param height number
---@return number where their labels go
function Sheet:place_y_axes(height)
  local medium, free, tick_width, label_lines = self.medium, self.free, 0, 0
  for _, panel in ipairs(self.figure.panels) do
    local ticks = lettering.vertical_ticks(medium, panel.y, height)
    self.page.y_ticks[panel.row or 1] = ticks
    tick_width = math.max(tick_width, widest(medium, ticks))
    label_lines = math.max(label_lines, #folded(medium, panel.y.label, height, 2))
  end
  local labels_at = free.left
  free.left = free.left
    + tick_width
    + (medium.is_terminal and 1 or (label_lines + 0.8) * medium.line)
  return labels_at
end

---Takes room at the bottom for the x axes, given the width of a panel.
---@param width number
---@return number where their labels go
---@return boolean is_slanted
function Sheet:place_x_axes(width)
  local medium, free, depth, label_lines, is_slanted = self.medium, self.free, 0, 0, false
  for _, panel in ipairs(self.figure.panels) do
    local ticks, slants = lettering.horizontal_ticks(medium, panel.x, width)
    self.page.x_ticks[panel.column or 1], is_slanted = ticks, is_slanted or slants
    depth = math.max(depth, medium.line + (slants and widest(medium, ticks) * SLANT or 0))
    label_lines = math.max(label_lines, #folded(medium, panel.x.label, width, 2))
  end
  local labels_at = free.bottom - label_lines * medium.line
  free.bottom = labels_at - depth - (medium.is_terminal and 0.5 or 0.5 * medium.line)
  return labels_at, is_slanted
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
---@param labels_at {x: number, y: number}
---@param is_slanted boolean
function Sheet:label_panel(panel, box, labels_at, is_slanted)
  local medium, line, row, column = self.medium, self.medium.line, panel.row or 1, panel.column or 1
  local width, height = box.right - box.left, box.bottom - box.top
  local above = { x = (box.left + box.right) / 2, y = box.top - line * 0.7, align = "center" }
  if panel.heading then self:write({ fitted(medium, panel.heading, width) }, above) end
  for _, tick in ipairs(column == 1 and self.page.y_ticks[row] or {}) do
    local x = box.left - (medium.is_terminal and 1 or 0.45 * line)
    self:write({ tick.label }, { x = x, y = box.bottom - tick.at * height, align = "right" })
  end
  if column == 1 and medium.is_terminal and not panel.heading then
    local label = fitted(medium, panel.y.label or "", medium.width)
    self:write({ label }, { x = labels_at.x, y = box.top - 1, align = "left" })
  elseif column == 1 and not medium.is_terminal then
    local beside =
      { x = labels_at.x + line / 2, y = box.top + height / 2, align = "center", turn = 90 }
    self:write(folded(medium, panel.y.label, height, 2), beside)
  end
  for _, other in ipairs(self.figure.panels) do
    if (other.column or 1) == column and (other.row or 1) > row then return end
  end
  for _, tick in ipairs(self.page.x_ticks[column]) do
    local below = { x = box.left + tick.at * width, y = box.bottom + line * 0.85, align = "center" }
    if is_slanted then
      below.y, below.align, below.turn = box.bottom + line * 0.6, "right", 45
    end
    self:write({ tick.label }, below)
  end
  local y = labels_at.y + line / 2 + box.bottom - self.free.bottom
  self:write(folded(medium, panel.x.label, width, 2), { x = above.x, y = y, align = "center" })
end

---Slanted names reach to the left of their ticks.
---@param width number of a panel
function Sheet:make_room_for_slant(width)
  for _, tick in ipairs(self.page.x_ticks[1]) do
    local reach = self.medium.measure(tick.label) * SLANT - tick.at * width
    self.free.left = math.max(self.free.left, reach + self.medium.line / 2)
  end
end

function Sheet:place_panels()
  local medium, free, line = self.medium, self.free, self.medium.line
  local has_heading = self.figure.panels[1].heading ~= nil
  local gap = medium.is_terminal and 2 or 0.8 * line
  local row_gap = gap + (has_heading and not medium.is_terminal and line or 0)
  free.top = free.top + (medium.is_terminal and 1.5 or has_heading and 1.3 * line or line / 3)
  local function panel_size()
    return math.max((free.right - free.left + gap) / self.columns - gap, line),
      math.max((free.bottom - free.top + row_gap) / self.rows - row_gap, line)
  end
  -- Each axis needs the other's size, so the y axes are first placed for an estimate.
  local left, right = free.left, free.right
  self:place_y_axes(select(2, panel_size()) - 3 * line / self.rows)
  if self.figure.scale and not medium.is_terminal then free.right = right - 5.5 * line end
  local x_labels_at, is_slanted = self:place_x_axes((panel_size()))
  free.left, free.right = left, right
  local y_labels_at = self:place_y_axes(select(2, panel_size()))
  if self.figure.scale and not medium.is_terminal then self:place_scale(free.top, free.bottom) end
  local overhang = widest(medium, self.page.x_ticks[self.columns]) / 2
  free.right = math.min(free.right, medium.width - (is_slanted and 0 or overhang) - 1)
  if is_slanted then self:make_room_for_slant((panel_size())) end
  local width, height = panel_size()
  -- A terminal gives each named row one line, inside the frame.
  local names = medium.is_terminal and self.figure.panels[1].y.names
  if names and #names < height then
    height = #names + 1
    for i, tick in ipairs(self.page.y_ticks[1]) do
      tick.at = i / height
    end
  end
  for i, panel in ipairs(self.figure.panels) do
    local x = free.left + ((panel.column or 1) - 1) * (width + gap)
    local y = free.top + ((panel.row or 1) - 1) * (height + row_gap)
    local box = { left = x, top = y, right = x + width, bottom = y + height }
    if medium.is_terminal then
      for side, value in pairs(box) do
        box[side] = math.floor(value) + 0.5
      end
    end
    self.page.boxes[i] = box
    self:label_panel(panel, box, { x = y_labels_at, y = x_labels_at }, is_slanted)
  end
end

---@param figure dpwb.plot.Figure
---@param medium dpwb.plot.Medium
---@return dpwb.plot.Page
function layout.page(figure, medium)
  local edge = medium.is_terminal and 0 or 0.6 * medium.line
  local sheet = setmetatable({
    figure = figure,
    medium = medium,
    page = { boxes = {}, x_ticks = {}, y_ticks = {}, words = {}, keys = {} },
    free = { left = edge, top = edge, right = medium.width - edge, bottom = medium.height - edge },
    rows = figure.rows or 1,
    columns = figure.columns or 1,
  }, Sheet)
  sheet:place_title_and_notes()
  if figure.legend and figure.legend[1] then
    local is_narrow = medium.is_terminal or medium.width < NARROW_PAGE
    sheet[is_narrow and "place_legend_below" or "place_legend_beside"](sheet)
  end
  sheet:place_panels()
  return sheet.page
end

return layout
