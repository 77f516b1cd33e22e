-- What a data frame's user may say in ways that Lua's options do not have.
local Frame = require "dpwb.data.frame"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local values = require "dpwb.library.values"

local arguments = {}

-- These refuse a column of text unless it is named as categories, which a declared one then is.
local MIXTURES = { ["mixture.fit"] = true, ["mixture.grid"] = true, ["dp.mixture"] = true }

-- A script picks such columns by their type, and may find none.
local KINDS = { "categorical", "counts", "continuous" }

local NAMES = schema.list(schema.string)

---@param value any
---@return boolean
local function is_record(value)
  return type(value) == "table" and schema.is_sequence(value)
end

---@param options table
local function drop_empty_kinds(options)
  for _, kind in ipairs(KINDS) do
    if schema.is_sequence(options[kind]) and #options[kind] == 0 then options[kind] = nil end
  end
end

---Covariates that are columns of the rows can pass through a pipeline or a resampling with them.
---@param x dpwb.Frame
---@param options table
---@return dpwb.Frame others
local function take_covariates(x, options)
  local names = NAMES.accept(options.covariates)
  if not names then return x end
  options.covariates = x:select(names)
  return x:drop(names)
end

---@param x dpwb.Frame
---@param options table
local function add_declared_categories(x, options)
  if options.categorical == "all" then return end
  local names = {}
  for _, name in ipairs(x:names()) do
    if values.is_category[x:column(name)] then table.insert(names, name) end
  end
  if #names == 0 then return end
  local given = options.categorical or {}
  lists.extend(names, schema.is_sequence(given) and given or { given })
  options.categorical = lists.distinct(names)
end

---A function's arguments as Lua's. Whatever is wrong with them is left for its schema to find.
---@param name string
---@param x any
---@param ... any
---@return any ...
function arguments.adapt(name, x, ...)
  local options = select(-1, nil, ...) or {}
  if not is_record(options) then return x, ... end
  drop_empty_kinds(options)
  if not (MIXTURES[name] and Frame.is(x)) or select("#", ...) > 1 then return x, ... end
  x = take_covariates(x, options)
  add_declared_categories(x, options)
  return x, options
end

---The rows with any covariates beside them, where `predict` looks for those.
---@param x dpwb.Frame
---@param options any
---@return dpwb.Frame
function arguments.rows(x, options)
  if not is_record(options) then return x end
  local covariates = options.covariates
  if not Frame.is(covariates) or #covariates ~= #x then return x end
  for _, name in ipairs(covariates:names()) do
    if not x._positions[name] then x = x:with(name, covariates:column(name)) end
  end
  return x
end

return arguments
