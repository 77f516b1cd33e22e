-- Places a figure's panels, ticks, legend and words on a page, or in a terminal's cells.
local lettering = require "dpwb.plot.lettering"
local lists = require "dpwb.lists"
local raster = require "dpwb.plot.raster"

local layout = {}

local fitted, folded, widest = lettering.fitted, lettering.folded, lettering.widest

---What is drawn, in the units of its panel's axes.
---@class dpwb.plot.Layer
---@field kind "points"|"line"|"bars"|"strips"|"image"
---@field x number[] of an image: none, as its cells fill the panel
---@field y number[] a NaN breaks a line
---@field style dpwb.plot.Style
---@field size? number of marks or of a line, against the usual; of bars, a fraction of the axis
---@field from? number[] of strips, which are level bars: where each starts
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

---Panels of one column have the same x axis, and those of one row the same y axis.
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

local NARROW_PAGE = 450 -- pixels; below this a legend at the side would squeeze the panels
local MOST_HEADING_LINES, MOST_NOTE_LINES, MOST_LABEL_LINES = 3, 6, 2
local TITLE_SIZE = 1.25 -- against other text
local TITLE_GAP = 6 -- pixels
local KEY_CENTER = 0.4 -- of a key's room, which leaves a gap before its name
local SLANT = math.sqrt(0.5) -- the sine and cosine of 45 degrees
-- Other bare factors below are gaps in lines of text, set by eye.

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
    local words = lists.extend(lists.copy_fields(first), { line })
    local offset = (i - 1) * (spacing or self.medium.line)
    local across = first.turn and "x" or "y"
    words[across] = first[across] + offset
    table.insert(self.page.words, words)
  end
end

function Sheet:place_title_and_notes()
  local medium, free = self.medium, self.free
  local room = free.right - free.left
  local enlarged = medium.is_terminal and 1 or TITLE_SIZE
  local title = folded(medium, self.figure.title, room / enlarged, MOST_HEADING_LINES)
  local spacing = medium.line * enlarged
  local first = { x = free.left, y = free.top + spacing / 2, align = "left", role = "title" }
  self:write(title, first, spacing)
  free.top = free.top + #title * spacing + (title[1] and not medium.is_terminal and TITLE_GAP or 0)
  local prose = table.concat(self.figure.notes, " ")
  local scale = self.figure.scale
  if scale and medium.is_terminal then prose = raster.describe_scale(scale.axis) .. " " .. prose end
  local notes = folded(medium, prose, room, MOST_NOTE_LINES)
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
  local room = medium.measure "0" * lettering.LONGEST_KEY
  local key_width = key_room(medium, legend[1])
  local title = self.figure.legend_title
  local gap = medium.measure "  "
  local lead = title and fitted(medium, title, room) .. ":" or ""
  local x = free.left + (title and medium.measure(lead) + gap or 0)
  local row = 0
  local placed = {}
  for i, entry in ipairs(legend) do
    local name = fitted(medium, entry.name, math.min(room, free.right - free.left - key_width))
    local width = key_width + medium.measure(name)
    if x + width > free.right then
      x = free.left
      row = row + 1
    end
    placed[i] = { name = name, x = x, row = row }
    x = x + width + gap
  end
  free.bottom = free.bottom - (row + 1) * medium.line
  self:write({ lead }, { x = free.left, y = free.bottom + medium.line / 2, align = "left" })
  for i, own in ipairs(placed) do
    local y = free.bottom + (own.row + 0.5) * medium.line
    self.page.keys[i] = { entry = legend[i], x = own.x + key_width * KEY_CENTER, y = y }
    self:write({ own.name }, { x = own.x + key_width, y = y, align = "left" })
  end
  if not medium.is_terminal then free.bottom = free.bottom - medium.line / 3 end
end

---Elsewhere it stands at the right, in columns, or in the corner that a triangle of panels leaves.
function Sheet:place_legend_beside()
  local medium, free, legend = self.medium, self.free, self.figure.legend or {}
  local room = medium.width / 4
  local key_width = key_room(medium, legend[1])
  local title = folded(medium, self.figure.legend_title, room, MOST_LABEL_LINES)
  local top = free.top + #title * medium.line
  local names = {}
  local width = 0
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
    local x = left + (i - 1) // per_column * width
    local y = top + ((i - 1) % per_column + 0.5) * medium.line
    self.page.keys[i] = { entry = entry, x = x + key_width * KEY_CENTER, y = y }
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
  self.page.scale = { box = box, ticks = ticks }
  free.right = box.left - medium.line
end

---Takes room at the left for the y axes, given the height of a panel.
---@param height number
---@return number where their labels go
function Sheet:place_y_axes(height)
  local medium = self.medium
  local free = self.free
  local tick_width = 0
  local label_lines = 0
  for _, panel in ipairs(self.figure.panels) do
    local ticks = lettering.vertical_ticks(medium, panel.y, height)
    self.page.y_ticks[panel.row or 1] = ticks
    tick_width = math.max(tick_width, widest(medium, ticks))
    label_lines = math.max(label_lines, #folded(medium, panel.y.label, height, MOST_LABEL_LINES))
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
  local medium = self.medium
  local free = self.free
  local depth = 0
  local label_lines = 0
  local is_slanted = false
  for _, panel in ipairs(self.figure.panels) do
    local ticks, slants = lettering.horizontal_ticks(medium, panel.x, width)
    self.page.x_ticks[panel.column or 1] = ticks
    is_slanted = is_slanted or slants
    depth = math.max(depth, medium.line + (slants and widest(medium, ticks) * SLANT or 0))
    label_lines = math.max(label_lines, #folded(medium, panel.x.label, width, MOST_LABEL_LINES))
  end
  local labels_at = free.bottom - label_lines * medium.line
  free.bottom = labels_at - depth - (medium.is_terminal and 0.5 or 0.5 * medium.line)
  return labels_at, is_slanted
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
---@param labels_at number
function Sheet:label_y_axis(panel, box, labels_at)
  local medium, line = self.medium, self.medium.line
  local height = box.bottom - box.top
  local x = box.left - (medium.is_terminal and 1 or 0.45 * line)
  for _, tick in ipairs(self.page.y_ticks[panel.row or 1]) do
    self:write({ tick.label }, { x = x, y = box.bottom - tick.at * height, align = "right" })
  end
  if not medium.is_terminal then
    local beside =
      { x = labels_at + line / 2, y = box.top + height / 2, align = "center", turn = 90 }
    self:write(folded(medium, panel.y.label, height, MOST_LABEL_LINES), beside)
  elseif not panel.heading then
    local label = fitted(medium, panel.y.label or "", medium.width)
    self:write({ label }, { x = labels_at, y = box.top - 1, align = "left" })
  end
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
---@param labels_at number
---@param is_slanted boolean
function Sheet:label_x_axis(panel, box, labels_at, is_slanted)
  local line = self.medium.line
  local width = box.right - box.left
  local ticks = self.page.x_ticks[panel.column or 1]
  is_slanted = is_slanted and panel.x.names ~= nil
  if self.columns > 1 and not is_slanted then
    ticks = lettering.within_panel(self.medium, ticks, width, panel.x.names ~= nil)
  end
  for _, tick in ipairs(ticks) do
    local x = box.left + tick.at * width
    local slanted = { x = x, y = box.bottom + line * 0.6, align = "right", turn = 45 }
    local level = { x = x, y = box.bottom + line * 0.85, align = "center" }
    self:write({ tick.label }, is_slanted and slanted or level)
  end
  local y = labels_at + line / 2 + box.bottom - self.free.bottom
  local below = { x = (box.left + box.right) / 2, y = y, align = "center" }
  self:write(folded(self.medium, panel.x.label, width, MOST_LABEL_LINES), below)
end

---@param panel dpwb.plot.Panel
---@return boolean
function Sheet:is_lowest(panel)
  for _, other in ipairs(self.figure.panels) do
    local is_in_column = (other.column or 1) == (panel.column or 1)
    if is_in_column and (other.row or 1) > (panel.row or 1) then return false end
  end
  return true
end

---@param panel dpwb.plot.Panel
---@param box dpwb.plot.Box
---@param labels_at {x: number, y: number}
---@param is_slanted boolean
function Sheet:label_panel(panel, box, labels_at, is_slanted)
  if panel.heading then
    local above =
      { x = (box.left + box.right) / 2, y = box.top - self.medium.line * 0.7, align = "center" }
    self:write({ fitted(self.medium, panel.heading, box.right - box.left) }, above)
  end
  if (panel.column or 1) == 1 then self:label_y_axis(panel, box, labels_at.x) end
  if self:is_lowest(panel) then self:label_x_axis(panel, box, labels_at.y, is_slanted) end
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
    if is_narrow then
      sheet:place_legend_below()
    else
      sheet:place_legend_beside()
    end
  end
  sheet:place_panels()
  return sheet.page
end

return layout
