-- The `fixed` option, checked against the data: parameters that are held at given values.
local fail = require "dpwb.fail"
local held_levels = require "dpwb.mixture.fixed.levels"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local spelling = require "dpwb.spelling"
local values = require "dpwb.mixture.values"

local fixed = {}

---By a parameter's name and in the data's units: a list with a value or false for each of the first
---groups; or for all groups, a number or "equal".
---@alias dpwb.Fixed table<string, any>

fixed.NAMES = { "weight", "mean", "covariance", "loadings", "noise", "df", "probabilities" }

local POSITIVE = schema.number { above = 0 }

-- What a value for all groups may be.
local FOR_ALL = {
  weight = schema.choice { "equal" },
  covariance = POSITIVE,
  noise = POSITIVE,
  df = values.DF,
}

---A Cholesky factorization, which meets a pivot that is not positive unless the matrix is.
---@param matrix number[][]
---@return boolean
local function is_positive_definite(matrix)
  local root = {}
  for i, row in ipairs(matrix) do
    root[i] = {}
    for j = 1, i do
      local rest = row[j]
      for k = 1, j - 1 do
        rest = rest - root[i][k] * root[j][k]
      end
      if j == i and rest <= 0 then return false end
      root[i][j] = j == i and math.sqrt(rest) or rest / root[j][j]
    end
  end
  return true
end

---@param what string
---@param value any
---@param p integer
---@return number[][]
local function read_covariance(what, value, p)
  local matrix =
    values.matrix(what, p == 1 and type(value) == "number" and { value } or value, p, p)
  if not is_positive_definite(matrix) then fail("%s is not positive definite", what) end
  values.check_symmetric(what, matrix)
  return matrix
end

---How one group's value of each parameter is read, and how deeply its lists are nested.
---@type table<string, {depth: integer, read: fun(what: string, value: any, p: integer, others: dpwb.OtherColumn[]): any}>
local READERS = {
  weight = {
    depth = 0,
    read = function(what, value)
      return schema.check(what, POSITIVE, value) + 0.0
    end,
  },
  df = {
    depth = 0,
    read = function(what, value)
      return schema.check(what, values.DF, value) + 0.0
    end,
  },
  mean = {
    depth = 1,
    read = function(what, value, p)
      return values.numbers(what, value, p)
    end,
  },
  noise = {
    depth = 1,
    read = function(what, value, p)
      return values.numbers(what, value, p, POSITIVE)
    end,
  },
  loadings = {
    depth = 2,
    read = function(what, value, p)
      return values.matrix(what, value, p)
    end,
  },
  covariance = { depth = 2, read = read_covariance },
  probabilities = {
    depth = 0,
    read = function(what, value, _, others)
      return held_levels.read(what, value, others)
    end,
  },
}

---@param value any
---@return integer
local function depth_of(value)
  return schema.is_sequence(value) and 1 + depth_of(value[1]) or 0
end

---The last group that a list names. It may have gaps.
---@param what string
---@param list dpwb.Sequence
---@return integer
local function last_group(what, list)
  local last = type(list) == "table" and 0 or #list
  for key in pairs(type(list) == "table" and list or {}) do
    if math.type(key) ~= "integer" or key < 1 or key > shared.MOST_GROUPS then
      fail("%s lists the groups by their numbers, and %s is none", what, schema.show(key))
    end
    last = math.max(last, key)
  end
  if last == 0 then fail("%s is empty", what) end
  return last
end

---@param what string
---@param list dpwb.Sequence
---@param name string
---@param p integer
---@param others dpwb.OtherColumn[]
---@return any[]
local function read_list(what, list, name, p, others)
  local reader, read = READERS[name], {}
  for g = 1, last_group(what, list) do
    if list[g] and p > 1 and depth_of(list[g]) < reader.depth then
      local shape = reader.depth == 1 and "list" or "matrix"
      fail("%s must have a %s or false for each group; put one value in braces", what, shape)
    end
    local item = ("group %d of %s"):format(g, what)
    if others[1] and reader.depth > 0 then
      item = item .. ", which is for the plain numbers alone,"
    end
    read[g] = list[g] and reader.read(item, list[g], p, others) or false
  end
  return read
end

---@param what string
---@param weights (number|false)[]
local function check_weights(what, weights)
  for g, weight in ipairs(weights) do
    if not weight then fail("%s must hold every group, but leaves group %d free", what, g) end
  end
  values.normalize("the numbers in " .. what, weights, 1)
end

---@param given table
---@param p integer how many plain numbers there are
---@param others dpwb.OtherColumn[]
---@return dpwb.Fixed? nil if it holds nothing
function fixed.read(given, p, others)
  values.check_keys(given, fixed.NAMES, spelling.option "fixed")
  local read = {}
  for _, name in ipairs(fixed.NAMES) do
    local what, value = ('"%s" of %s'):format(name, spelling.option "fixed"), given[name]
    if value and p == 0 and name ~= "weight" and name ~= "probabilities" then
      fail("%s needs a column of plain numbers", what)
    end
    if schema.is_sequence(value) then
      read[name] = read_list(what, value, name, p, others)
      if name == "weight" then check_weights(what, read[name]) end
    elseif value then
      local kind = FOR_ALL[name] and schema.either(FOR_ALL[name], schema.sequence)
      read[name] = schema.check(what, kind or schema.sequence, value)
    end
  end
  return next(read) and read
end

---How many groups its lists name; nil if it has none.
---@param own dpwb.Fixed?
---@return integer?
function fixed.groups(own)
  local most = nil
  for _, value in pairs(own or {}) do
    if type(value) == "table" then most = math.max(most or 0, #value) end
  end
  return most
end

---The number of factors that its loadings have, as a list; nil if it holds none.
---@param own dpwb.Fixed?
---@return integer[]?
function fixed.factors(own)
  for _, loadings in ipairs(own and own.loadings or {}) do
    if loadings then return { #loadings[1] } end
  end
end

---A line for the printed fit.
---@param own dpwb.Fixed
---@return string
function fixed.in_words(own)
  local parts = {}
  for _, name in ipairs(fixed.NAMES) do
    if own[name] then table.insert(parts, name) end
  end
  return "held at given values: " .. table.concat(parts, ", ")
end

return fixed
