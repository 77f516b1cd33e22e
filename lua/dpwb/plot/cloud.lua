-- A panel of points, of which only those that would show are drawn when there are very many.
local groups = require "dpwb.plot.groups"
local lists = require "dpwb.lists"
local native = require "dpwb.native.plot"
local palette = require "dpwb.plot.palette"
local shading = require "dpwb.plot.shading"
local text = require "dpwb.text"

local cloud = {}

local MOST_POINTS = 10000 -- of a whole figure, before they are thinned
local CELLS_X, CELLS_Y = 210, 150 -- of a figure with one panel
local FEWEST_TAGGED = 20 -- a number would hide a smaller group
local FEWEST_OF_A_GROUP = 30 -- rows that are always drawn, so that a rare group shows
local MOST_GUARDED_GROUPS = 100 -- of more, those rows alone would crowd the plot
local MOST_FULL_SIZED = 300 -- rows; the marks of more shrink
local SMALLEST_MARK, SMALLEST_THINNED_MARK = 0.4, 0.7 -- a thinned one must cover its cell

---@param axis dpwb.plot.Axis
---@param range number[]?
---@param cells number
---@return dpwb.plot.Cells
local function cells_of(axis, range, cells)
  range = range or { axis.low, axis.high }
  return { low = range[1], high = range[2], cells = math.ceil(cells) }
end

---@param list number[]
---@return number
local function median(list)
  return lists.sorted(list)[(#list + 1) // 2]
end

---Where colours repeat, numbered clusters carry their numbers.
---@param layers dpwb.plot.Layer[]
---@param own dpwb.plot.Groups
---@return {name: string, x: number, y: number}[]
local function tags(layers, own)
  local list, names = {}, {}
  if #own.levels <= palette.COLORS then return list end
  for _, entry in ipairs(own.legend) do
    names[entry.style] = entry.name:match "^%d%d?%d?$"
  end
  for _, layer in ipairs(layers) do
    if names[layer.style] and #layer.x >= FEWEST_TAGGED then
      table.insert(list, { name = names[layer.style], x = median(layer.x), y = median(layer.y) })
    end
  end
  return list
end

---Marks shrink slowly with more rows and more panels. The powers here and of the cells are by eye.
---@param rows integer
---@param side integer
---@return number
local function mark_size(rows, side)
  local size = math.min((MOST_FULL_SIZED / rows) ^ 0.2, 1) / side ^ 0.3
  if not cloud.is_crowded(rows, side) then return math.max(size, SMALLEST_MARK) end
  return math.max(size, SMALLEST_THINNED_MARK / side ^ 0.2)
end

---Adds the layers of the points to a panel.
---@param panel dpwb.plot.Panel
---@param points {x: dpwb.Sequence, y: dpwb.Sequence, groups: dpwb.plot.Groups}
---@param side integer how many panels the figure is wide
---@param options table
function cloud.add(panel, points, side, options)
  local own = points.groups
  local rows = #points.x
  local is_crowded = cloud.is_crowded(rows, side)
  local guarded = #own.levels <= MOST_GUARDED_GROUPS and FEWEST_OF_A_GROUP or 0
  local visible = native.visible_rows(
    points.x,
    cells_of(panel.x, options.x_range, CELLS_X / side ^ 0.8),
    points.y,
    cells_of(panel.y, options.y_range, CELLS_Y / side ^ 0.7),
    own.codes,
    #own.levels,
    is_crowded and guarded or rows
  )
  local size = mark_size(rows, side)
  panel.layers = groups.layers(own, visible, points.x, points.y, { kind = "points", size = size })
  if is_crowded and cloud.is_shaded(own) then shading(panel, points, side, options) end
  panel.tags = side == 1 and tags(panel.layers, own) or nil
end

---@param rows integer
---@param side integer
---@return boolean
function cloud.is_crowded(rows, side)
  return rows * side > MOST_POINTS
end

---Colours that stand for amounts, or that the user chose, must stay as they are.
---@param own dpwb.plot.Groups?
---@return boolean
function cloud.is_shaded(own)
  return own ~= nil and not (own.has_own_colors or own.are_amounts)
end

---What a reader should know of the rows that are not drawn.
---@param columns dpwb.Sequence[]
---@param side integer
---@param own? dpwb.plot.Groups
---@return string[]
function cloud.notes(columns, side, own)
  local notes = {}
  local rows = #columns[1]
  local incomplete = native.count_incomplete(table.unpack(columns))
  if incomplete > 0 then
    local where = side > 1 and " from some panels" or ""
    local amount = text.count(incomplete, "row")
    notes[1] = ("Left out%s for a missing or infinite value: %s."):format(where, amount)
  end
  if cloud.is_crowded(rows, side) then
    table.insert(
      notes,
      ("%s; those that others hide are not drawn."):format(text.count(rows, "row"))
    )
    if cloud.is_shaded(own) then table.insert(notes, "Darker is denser.") end
  end
  return notes
end

return cloud
