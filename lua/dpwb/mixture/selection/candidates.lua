-- The columns to select from. Each has the same kind in every set, and goes by its place in `names`.
local column = require "dpwb.native.column"
local lists = require "dpwb.lists"
local training = require "dpwb.mixture.training"

---@class dpwb.Candidates
---@field data dpwb.Training of all the columns
---@field names string[]
---@field count number the weight of the rows that have a cell
---@field options table
---@field positions table<integer, integer> of the plain numbers, among those of `data`
---@field has_gaps table<integer, boolean> for each of those
local Candidates = {}
Candidates.__index = Candidates

---@param data dpwb.Training
---@param count number
---@param options table
---@return dpwb.Candidates
function Candidates.new(data, count, options)
  local self = { data = data, names = data.order, count = count, options = options }
  self.positions, self.has_gaps = {}, {}
  for j, name in ipairs(data.names) do
    local place = data.source._positions[name]
    self.positions[place] = j
    self.has_gaps[place] = column.missing(data.columns[j]) > 0
  end
  return setmetatable(self, Candidates)
end

---Those of the columns that are plain numbers.
---@param columns integer[]
---@return integer[]
function Candidates:plain(columns)
  local plain = {}
  for _, own in ipairs(columns) do
    if self.positions[own] then table.insert(plain, own) end
  end
  return plain
end

---@param columns integer[]
---@return integer[]
function Candidates:plain_positions(columns)
  return lists.pick(self.positions, self:plain(columns))
end

---Whether a plain number among the columns lacks a cell.
---@param columns integer[]
---@return boolean
function Candidates:have_gaps(columns)
  return lists.position(lists.pick(self.has_gaps, self:plain(columns)), true) ~= nil
end

---@param columns integer[]
---@param prior? boolean
---@return dpwb.Training
function Candidates:training(columns, prior)
  local frame, others = self.data.source:select(lists.pick(self.names, columns)), {}
  for _, other in ipairs(self.data.others) do
    if frame._positions[other.name] then table.insert(others, other) end
  end
  return training.new(frame, {
    standardize = self.options.standardize,
    row_weights = self.options.row_weights,
    keeps_columns = true,
    others = others,
    prior = prior,
  })
end

return Candidates
