-- One group's held probabilities of categories, by column and level.
local coding = require "dpwb.mixture.coding"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local values = require "dpwb.mixture.values"

local held_levels = {}

---Levels are keyed by their text, as JSON has no other keys.
---@alias dpwb.HeldLevels table<string, table<string, number>>

local PROBABILITY = schema.number { least = 0, most = 1 }

---A level that is not given has probability 0.
---@param what string
---@param given any
---@param levels dpwb.Label[]
---@return table<string, number>
local function read_column(what, given, levels)
  local keys, listed, read = {}, lists.filled(#levels, 0.0), {}
  for k, level in ipairs(levels) do
    keys[k] = tostring(level)
  end
  for level, value in pairs(schema.check(what, schema.table, given)) do
    local k = lists.position(keys, tostring(level))
      or fail("%s names the level %s, which no row has", what, schema.show(level))
    listed[k] = schema.check(("level %s in %s"):format(keys[k], what), PROBABILITY, value) + 0.0
  end
  values.normalize("the numbers in " .. what, listed, 1)
  for k, key in ipairs(keys) do
    read[key] = listed[k]
  end
  return read
end

---@param what string
---@param given any
---@param others dpwb.OtherColumn[]
---@return dpwb.HeldLevels? nil if it holds no column
function held_levels.read(what, given, others)
  local levels_of, read = {}, {}
  for _, other in ipairs(others) do
    levels_of[other.name] = other.kind == "categorical" and other.levels or nil
  end
  for name, column in pairs(schema.check(what, schema.table, given)) do
    local levels = levels_of[name]
      or fail("%s names %s, which is no column of categories", what, schema.show(name))
    read[name] = read_column(("column %q of %s"):format(name, what), column, levels)
  end
  return next(read) and read
end

---As the engine lists them, with NaN where a column is free.
---@param own dpwb.HeldLevels
---@param others dpwb.OtherColumn[]
---@return number[][]
function held_levels.listed(own, others)
  local listed = {}
  for j, other in ipairs(others) do
    listed[j] = lists.filled(coding.level_count(other), 0 / 0)
    if own[other.name] then
      for k, level in ipairs(other.levels) do
        listed[j][k] = own[other.name][tostring(level)]
      end
    end
  end
  return listed
end

---How many free parameters they take the place of.
---@param own dpwb.HeldLevels
---@return integer
function held_levels.count(own)
  local count = 0
  for _, column in pairs(own) do
    for _ in pairs(column) do
      count = count + 1
    end
    count = count - 1
  end
  return count
end

return held_levels
