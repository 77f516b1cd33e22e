-- Reads the results in a map's checkpoint of dpwb 0.1.0, which held the engine's own structures.
-- This turns them into the forms of mixture/stored.lua, without today's engine.
local closure = require "dpwb.map.closure"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local serialize = require "dpwb.serialize"

local from_0_1 = {}

---Enough for every choice among 12 frames, and a few milliseconds' work.
local MOST_GUESSES = 1 << 12

---The values are the weights, the degrees of freedom, the means, and then for each group either the
---lower triangle of its covariance in a square, or its noise and `rank` rows of loadings.
---@param mixture table
---@param g integer
---@return table
local function component_of(mixture, g)
  local values, groups, p, rank = mixture.values, mixture.groups, mixture.columns, mixture.rank
  local function row_after(before)
    return table.move(values, before + 1, before + p, 1, {})
  end
  local function matrix(columns, position)
    return lists.generate(p, function(i)
      return lists.generate(columns, function(j)
        return values[position(i, j)]
      end)
    end)
  end
  local component = { weight = values[g], df = mixture.is_t and values[groups + g] or nil }
  component.mean = row_after(2 * groups + (g - 1) * p)
  local before = groups * (2 + p) + (g - 1) * p * (mixture.is_dense and p or 1 + rank)
  if mixture.is_dense then
    component.covariance = matrix(p, function(i, j)
      return before + (math.max(i, j) - 1) * p + math.min(i, j)
    end)
  elseif rank == 0 then
    component.covariance = row_after(before)
  else
    component.noise = row_after(before)
    component.loadings = matrix(rank, function(i, k)
      return before + k * p + i
    end)
  end
  return component
end

---The part "fit" of a saved model. A fit with rows counts its sizes anew.
---@param state table
---@return table
local function fitted_part(state)
  local cell = state.cell
  local part = { count = state.count, entropy = state.entropy, converged = cell.status == "ok" }
  for key in ("loglik bic icl icl_andrews aic sabic is_df_held"):gmatch "%S+" do
    part[key] = cell[key]
  end
  part.sizes = state.sizes or lists.generate(cell.groups, function()
    return 0
  end)
  return part
end

---The model becomes the document of a saved model of version 1. The rows have the right fields.
---@param state table
---@return dpwb.StoredFit
local function stored_fit(state)
  local model = { version = 1, family = state.cell.family, model = state.cell.model }
  model.columns, model.center, model.scale = state.columns, state.center, state.scale
  model.standardized = state.standardized
  model.components = lists.generate(state.cell.groups, function(g)
    return component_of(state.mixture, g)
  end)
  for g, name in ipairs(state.names or {}) do
    model.components[g].name = name
  end
  model.fit = state.count and fitted_part(state)
  model.typicality = state.calibration or nil
  return { model = model, rows = state.data, cell = state.cell, trace = state.trace }
end

---The known classes, and then names that no class has.
---@param classes dpwb.Label[]
---@param groups integer
---@return dpwb.Label[]
local function component_names(classes, groups)
  local data = { classes = classes } ---@type any
  return assert(require("dpwb.mixture.training").component_names(data, groups))
end

---For each type that has a stored form now, the way to it from 0.1.0's private fields.
---@type table<string, fun(old: table): table>
local UPGRADES = {}

function UPGRADES.fit(old)
  return stored_fit(old._state)
end

function UPGRADES.prediction(old)
  return { fit = stored_fit(old._state), outputs = old._rows }
end

function UPGRADES.grid(old)
  local data, fits = old._data, {}
  for cell, state in pairs(old._estimates) do
    state.cell, state.data = cell, data
    state.columns, state.center, state.scale = data.names, data.center, data.scale
    state.standardized = data.standardized
    state.names = data.classes and component_names(data.classes, cell.groups)
    table.insert(fits, stored_fit(state))
  end
  return { cells = old.cells, rows = data, fits = fits }
end

---The checksum that 0.1.0 gave to a frame, or to a list that may hold frames.
---@param list any
---@return integer
function from_0_1.checksum(list)
  local stand_ins = {}
  for _, value in ipairs(getmetatable(list) and { list } or list) do
    if closure.is_frame(value) then
      local old = { _names = value._names, _columns = value._columns, _rows = value._rows }
      old._positions, old._scalings = value._positions, value._scalings
      stand_ins[value] = serialize.checksum(old)
    end
  end
  return serialize.checksum(list, stand_ins)
end

---Those of the candidates, in their order, whose list has this checksum.
---@param candidates any[]
---@param checksum integer
---@return any[]?
local function find_data(candidates, checksum)
  local chosen, guesses = {}, 0
  local function extend(first)
    guesses = guesses + 1
    if from_0_1.checksum(chosen) == checksum then return true end
    for i = first, guesses < MOST_GUESSES and #candidates or 0 do
      table.insert(chosen, candidates[i])
      if extend(i + 1) then return true end
      table.remove(chosen)
    end
    return false
  end
  return extend(1) and chosen or nil
end

---0.1.0 numbered the columns that the function reached, and then those of the items. Its results
---refer to them by these numbers, and hold no copy.
---@param file dpwb.Checkpoint
---@param job dpwb.Map
---@param outside dpwb.Closure
---@return dpwb.UnpackOptions
function from_0_1.options(file, job, outside)
  local data = find_data(outside.data, file.head.checksums.data)
  local columns = data and closure.columns_of(data, job.plain_items)
  local function find(id)
    if columns then return columns[-id] end
    fail(
      "the checkpoint %s is from dpwb 0.1.0, and its results need the data of that run",
      file.path
    )
  end
  return { find = find, upgrades = UPGRADES }
end

return from_0_1
