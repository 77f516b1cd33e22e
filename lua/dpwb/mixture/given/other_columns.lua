-- Checks the categories, heaps and counts of a mixture that a script or a file gives.
local coding = require "dpwb.mixture.coding"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.levels"
local schema = require "dpwb.schema"
local values = require "dpwb.mixture.values"

local other_columns = {}

local KIND = schema.choice { "categorical", "heaps", "counts" }
local NUMBERS = schema.list(schema.number())
local LEVELS = schema.either(NUMBERS, schema.list(schema.string))
local PROBABILITY = schema.number { least = 0, most = 1 }
local MEAN = schema.number { least = 0, most = 1e10 }
local DISPERSION = schema.number { least = 0, most = 1e6 }

-- A dispersion of 0 is the Poisson, from which this cannot be told.
local LEAST_DISPERSION = 1e-20

---@param given table
---@param what string
---@return dpwb.OtherColumn
local function check_column(given, what)
  values.check_keys(schema.check(what, schema.table, given), { "name", "kind", "levels" }, what)
  local other = { name = schema.check("the name of " .. what, schema.string, given.name) }
  other.kind = schema.check("the kind of " .. what, KIND, given.kind)
  if other.kind == "counts" then return other end
  what = ("the levels of column %q"):format(other.name)
  other.levels = schema.check(what, other.kind == "heaps" and NUMBERS or LEVELS, given.levels)
  for k, level in ipairs(other.levels) do
    other.levels[k] = math.type(level) and math.tointeger(level) or level
  end
  if #lists.distinct(other.levels) ~= #other.levels or #other.levels > native.MOST then
    fail("%s must differ, and be at most %d", what, native.MOST)
  end
  return other
end

---@param given any
---@return dpwb.OtherColumn[]
function other_columns.check(given)
  local others = {}
  for k, column in ipairs(schema.check('"other_columns"', schema.sequence, given)) do
    others[k] = check_column(column, ("other column %d"):format(k))
    if k > 1 and others[k - 1].kind == "counts" and others[k].kind ~= "counts" then
      fail "the counts must be the last of the other columns"
    end
  end
  return others
end

---All columns' names as a fit lists them, with the text last.
---@param numbers string[] the plain ones
---@param others dpwb.OtherColumn[]
---@param given? string[] an order of the number columns, and then the text
---@return string[]
function other_columns.order(numbers, others, given)
  local order, texts = lists.copy(numbers), {}
  for _, other in ipairs(others) do
    if other.kind ~= "heaps" then
      table.insert(coding.is_text(other) and texts or order, other.name)
    elseif not lists.position(numbers, other.name) then
      fail("column %q has heaps, but is no plain number", other.name)
    end
  end
  local leading = lists.first(given or order, #order)
  if not lists.are_equal(lists.sorted(leading), lists.sorted(order)) then
    fail '"column_order" must start with the number columns'
  end
  return lists.extend(leading, texts)
end

---@param what string
---@param given any
---@param other dpwb.OtherColumn
---@return number[]
local function check_probabilities(what, given, other)
  what = ("%s in column %q"):format(what, other.name)
  local probabilities = values.numbers(what, given, coding.level_count(other), PROBABILITY)
  values.normalize(what, probabilities, 1)
  return probabilities
end

---Copies the parameters of the other columns, as the engine lists them.
---@param component table
---@param given table
---@param g integer
---@param others dpwb.OtherColumn[]
function other_columns.read_parameters(component, given, g, others)
  local what, listed = ("the probabilities of component %d"):format(g), {}
  for k, other in ipairs(others) do
    if other.kind == "counts" then break end
    listed[k] =
      check_probabilities(what, schema.check(what, schema.table, given.probabilities)[k], other)
  end
  component.probabilities = listed
  local counts = #others - #listed
  if counts == 0 then return end
  local means = ("the counts' means of component %d"):format(g)
  local dispersions = ("the dispersions of component %d"):format(g)
  component.count_mean = values.numbers(means, given.count_mean, counts, MEAN)
  component.dispersion = values.numbers(dispersions, given.dispersion, counts, DISPERSION)
  for j, dispersion in ipairs(component.dispersion) do
    component.dispersion[j] = dispersion > 0 and dispersion or LEAST_DISPERSION
  end
end

return other_columns
