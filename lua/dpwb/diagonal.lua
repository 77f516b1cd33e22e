-- A diagonal covariance that reads as a matrix, and forms only the rows that are read. Whole, one of
-- 20,000 columns would take 3 GB.
local lists = require "dpwb.lists"
local text = require "dpwb.text"
local types = require "dpwb.serialize.types"

local Diagonal = { __tostring = text.sequence, __pairs = ipairs, __cached = { _rows = true } }
types.register(Diagonal, "diagonal")

---@param variances dpwb.Sequence
---@return number[][]
function Diagonal.new(variances)
  return setmetatable({ _variances = variances }, Diagonal)
end

function Diagonal:__len()
  return #self._variances
end

function Diagonal:__index(i)
  if not (math.type(i) and self._variances[i]) then return nil end
  self._rows = self._rows or {}
  if not self._rows[i] then
    local row = lists.filled(#self, 0.0)
    row[i] = self._variances[i]
    self._rows[i] = row
  end
  return self._rows[i]
end

return Diagonal
