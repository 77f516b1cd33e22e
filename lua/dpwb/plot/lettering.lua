-- Fits words and the labels of ticks into the room that they have.
local text = require "dpwb.text"

local lettering = {}

---The most characters of a name in a legend.
lettering.LONGEST_KEY = 32

-- More ticks than these only clutter. Those that count items are short, and may stand closer.
local MOST_X_TICKS, MOST_COUNTING_TICKS, MOST_Y_TICKS = 10, 20, 9
local SPACES_PER_TICK, SPACES_PER_COUNTING_TICK = 4.5, 1.5
local LINES_PER_TICK, LINES_PER_NAME, LINES_PER_SLANTED_NAME = 1.8, 1.5, 1.1
local FEWEST_CROWDED_NAMES, MOST_NAMES = 18, 100
local PIXELS_PER_NAME, PIXELS_BESIDE_NAMES = 20, 300

---A user's text on one line.
---@param value string
---@return string
local function one_line(value)
  return text.clean((value:gsub("[\r\n\t]+", " ")))
end

---@param medium dpwb.plot.Medium
---@param value string
---@param room number
---@return string
function lettering.fitted(medium, value, room)
  local line = one_line(value)
  local cells = text.display_width(line)
  while cells > 1 and medium.measure(line) > room do
    cells = math.min(cells - 1, math.floor(cells * room / medium.measure(line)) + 1)
    line = text.shorten(line, math.max(cells, 1))
  end
  return line
end

---A user's text in lines that fit, broken at its own newlines too.
---@param medium dpwb.plot.Medium
---@param value string?
---@param room number
---@param most integer
---@return string[]
function lettering.folded(medium, value, room, most)
  local lines = {}
  for paragraph in (value or ""):gmatch "[^\r\n]+" do
    local line = one_line(paragraph)
    local cells = math.floor(text.display_width(line) * room / medium.measure(line))
    for piece in text.wrap(line, cells):gmatch "[^\n]+" do
      table.insert(lines, piece)
    end
  end
  if #lines > most then lines[most] = table.concat(lines, " ", most) end
  local kept = {}
  for i = 1, math.min(#lines, most) do
    kept[i] = lettering.fitted(medium, lines[i], room)
  end
  return kept
end

---@param medium dpwb.plot.Medium
---@param ticks dpwb.plot.Tick[]
---@return number
function lettering.widest(medium, ticks)
  local width = 0
  for _, tick in ipairs(ticks) do
    width = math.max(width, medium.measure(tick.label))
  end
  return width
end

---@param medium dpwb.plot.Medium
---@param axis dpwb.plot.Axis
---@param most number
---@return dpwb.plot.Tick[]
local function ticks_of(medium, axis, most)
  local ticks = axis:ticks(math.max(math.floor(most), 2))
  for _, tick in ipairs(ticks) do
    tick.label = lettering.fitted(medium, tick.label, medium.width / (axis.names and 3 or 4))
    if not (axis.names or medium.is_terminal) then tick.label = tick.label:gsub("%-", "−") end
  end
  return ticks
end

---As many ticks as fit side by side; names that do not fit so are slanted.
---@param medium dpwb.plot.Medium
---@param axis dpwb.plot.Axis
---@param length number
---@return dpwb.plot.Tick[]
---@return boolean is_slanted
function lettering.horizontal_ticks(medium, axis, length)
  local space = medium.measure "0" * 1.5
  local wanted = axis.is_counted and MOST_COUNTING_TICKS or MOST_X_TICKS
  local spaces = axis.is_counted and SPACES_PER_COUNTING_TICK or SPACES_PER_TICK
  local most = math.min(axis.names and #axis.names or wanted, length / space / spaces)
  while true do
    local ticks = ticks_of(medium, axis, most)
    local distance = ticks[2] and (ticks[2].at - ticks[1].at) * length or length
    if most < 3 or lettering.widest(medium, ticks) + space <= distance then return ticks, false end
    if axis.names and not medium.is_terminal then
      return ticks_of(medium, axis, length / medium.line / LINES_PER_SLANTED_NAME), true
    end
    most = most - 1
  end
end

---Labels that stay clear of those of the next panel. One that sticks out is left off, or moved in
---if the scale needs it.
---@param medium dpwb.plot.Medium
---@param ticks dpwb.plot.Tick[]
---@param length number
---@param keeps_all boolean
---@return dpwb.plot.Tick[]
function lettering.within_panel(medium, ticks, length, keeps_all)
  local inside, moved = {}, {}
  for i, tick in ipairs(ticks) do
    local reach = math.min(medium.measure(tick.label .. " ") / 2 / length, 0.5)
    moved[i] = { at = math.max(math.min(tick.at, 1 - reach), reach), label = tick.label }
    if moved[i].at == tick.at then table.insert(inside, tick) end
  end
  return (keeps_all or #inside < 2) and moved or inside
end

---The width of a page on which each of so many slanted names has room.
---@param count integer
---@return integer? nil if the usual one will do, or no page would
function lettering.width_for_names(count)
  if count < FEWEST_CROWDED_NAMES or count > MOST_NAMES then return nil end
  return PIXELS_BESIDE_NAMES + PIXELS_PER_NAME * count
end

---@param medium dpwb.plot.Medium
---@param axis dpwb.plot.Axis
---@param length number
---@return dpwb.plot.Tick[]
function lettering.vertical_ticks(medium, axis, length)
  local lines = length / medium.line
  if not axis.names then
    return ticks_of(medium, axis, math.min(lines / LINES_PER_TICK, MOST_Y_TICKS))
  end
  return ticks_of(medium, axis, #axis.names <= lines and lines or lines / LINES_PER_NAME)
end

return lettering
