-- fit:project: rows on the directions that best part a fit's groups.
local Frame = require "dpwb.data.frame"
local background = require "dpwb.mixture.background"
local chain = require "dpwb.preprocess.chain"
local coding = require "dpwb.mixture.coding"
local discriminant = require "dpwb.preprocess.discriminant"
local engine = require "dpwb.native.mixture"
local fail = require "dpwb.fail"
local levels = require "dpwb.native.levels"
local lists = require "dpwb.lists"
local native = require "dpwb.native.prediction"
local powers = require "dpwb.mixture.powers"
local preprocess = require "dpwb.native.preprocess"
local sequence = require "dpwb.native.sequence"
local topics = require "dpwb.topics"

---@class dpwb.Fit
local Fit = require "dpwb.mixture.object"

require "dpwb.mixture.methods"

local projection = {}

-- With more columns, or fewer rows for each, some direction would part any groups at all.
local MOST_COLUMNS, FEWEST_ROWS_PER_COLUMN = 40, 5
-- So many rows of a group fix its mean to a fiftieth of its spread.
local MOST_GROUP_ROWS = 2500
-- Of a z-score's variance. A category may not vary within the groups, which would shrink to points.
local RIDGE_OF_CATEGORIES = 0.1

---@param values dpwb.Sequence
---@param curve dpwb.Curve?
---@return dpwb.Sequence
local function transformed(values, curve)
  if not curve or curve.power == 1 then return values end
  local bent = {}
  for i, value in ipairs(values) do
    bent[i] = engine.bend(curve, value)
  end
  return sequence.numbers(bent)
end

---Counts on a scale that evens out their spread, and categories as a 0 or 1 for each level.
---@param other dpwb.OtherColumn
---@param values dpwb.Sequence
---@return dpwb.Sequence[]
local function as_numbers(other, values)
  if other.kind == "counts" then return preprocess.cells({ columns = { values } }, "asinh") end
  local indicators = {}
  for k = 1, coding.level_count(other) do
    indicators[k] = levels.encode(values, sequence.numbers { k - 1 }, sequence.numbers { 1 }, 0)
  end
  return indicators
end

---Rows as numbers in which the groups are about elliptical, with each gap at its expectation.
---@param state dpwb.FitState
---@param rows dpwb.Data as the engine takes them
---@return dpwb.Data
---@return dpwb.Sequence components
local function straightened(state, rows)
  local found = native.assign(rows, state.mixture, { imputed = true, labels = true })
  local data = { names = {}, columns = {}, rows = #found.labels }
  local curves = powers.curves(state) or {}
  for j, name in ipairs(state.columns) do
    data.columns[j] = transformed(found.imputed[j], curves[lists.position(state.order, name)])
  end
  for k, other in ipairs(state.others) do
    lists.extend(data.columns, as_numbers(other, found.imputed[#state.columns + k]))
  end
  for j in ipairs(data.columns) do
    data.names[j] = tostring(j)
  end
  return data, found.labels
end

---Evenly spaced rows, without the outliers.
---@param data dpwb.Data
---@param groups (dpwb.Label|false)[]
---@param count integer of the groups
---@return dpwb.Data
---@return dpwb.Label[] groups
local function members(data, groups, count)
  local stride, seen, rows = (data.rows - 1) // (MOST_GROUP_ROWS * count) + 1, {}, {}
  for i, group in ipairs(groups) do
    if group and group ~= background.LABEL then
      if (seen[group] or 0) % stride == 0 then table.insert(rows, i) end
      seen[group] = (seen[group] or 0) + 1
    end
  end
  if #rows < 3 then fail "directions need at least three rows that belong to a group" end
  local taken = Frame.new(data.names, data.columns):take(rows)
  return { names = data.names, columns = taken._columns, rows = #rows }, lists.pick(groups, rows)
end

---@param data dpwb.Data
---@param groups dpwb.Label[]
---@param ridge number?
---@return fun(rows: dpwb.Data): dpwb.Frame
local function find_directions(data, groups, ridge)
  local width = math.min(math.max(data.rows // FEWEST_ROWS_PER_COLUMN, 2), MOST_COLUMNS)
  local common, reduced = chain.fit(chain.parse { "scale,pca:" .. width }, data)
  local most = math.min(#lists.distinct(groups) - 1, #reduced.names)
  local parting = most > 0 and discriminant(reduced, groups, ridge, most)
  return function(rows)
    local principal, names = chain.apply(common, rows), {}
    local columns = parting and chain.apply(parting, principal).columns or {}
    for k in ipairs(columns) do
      names[k] = "direction" .. k
    end
    for k = 1, math.min(2, #principal.columns) - #columns do
      table.insert(names, "principal" .. k)
      table.insert(columns, principal.columns[k])
    end
    return Frame.new(names, columns)
  end
end

---@param state dpwb.FitState
---@param x any
---@param labels? dpwb.Sequence those of x, to part in place of the components of the fit's own rows
---@return dpwb.Frame
function projection.of(state, x, labels)
  local data, components = straightened(state, Fit.rows_for(state, x))
  local learned = data
  if state.data and not labels then
    learned, components = straightened(state, state.data)
  end
  local groups = lists.copy(labels or components)
  if not labels then
    for i, component in ipairs(groups) do
      groups[i] = component <= state.cell.groups and component
    end
  end
  local taken, own = members(learned, groups, state.cell.groups)
  return find_directions(taken, own, state.others[1] and RIDGE_OF_CATEGORIES)(data)
end

---@param x dpwb.Frame|dpwb.Sequence
---@return dpwb.Frame
function Fit:project(x)
  return projection.of(self._state, x)
end

topics.describe_method(Fit, {
  name = "fit:project",
  call = "(x)",
  summary = "The rows on the directions that best separate the groups, the best first.",
  details = "These are Fisher's discriminants of the fit's own rows and labels; a fit without rows takes "
    .. "those of x. The unit is the spread within a group. Outliers have no say, and cells may be missing.",
  returns = "a frame with direction1, direction2 and so on, one fewer than there are groups. "
    .. "Principal components make up two columns",
  example = [[
local wine = dpwb.data.example("wine"):drop "Class"
local fit = dpwb.mixture.fit(wine, { model = "VVI", groups = 3 })
print(dpwb.plot.scatter(fit:project(wine), { color = fit.labels }))]],
})

return projection
