-- Data that is largely repeated rows is fitted on its distinct rows. To a continuous model each set
-- of equal rows would be a cluster of no variance. originals[i] is row i's number among the distinct.
local Frame = require "dpwb.data.frame"
local input = require "dpwb.data.input"
local native = require "dpwb.native.dp_mixture"
local native_shards = require "dpwb.native.shards"
local note = require "dpwb.note"
local text = require "dpwb.text"

local repeats = {}

---The originals, if the data is largely repeats. Rows on different ranks are not compared.
---@param data dpwb.Data
---@return dpwb.Sequence?
function repeats.find(data)
  if native_shards.is_distributed(data.columns) then return nil end
  return native.repeats(data)
end

---@param data dpwb.Data
---@param originals dpwb.Sequence
---@return dpwb.Data
function repeats.leave_out(data, originals)
  local firsts = {}
  for row, original in ipairs(originals) do
    firsts[original] = firsts[original] or row
  end
  local all, distinct = text.count(data.rows, "row"), text.count(#firsts, "distinct one")
  note("dp.mixture: the %s repeat %s, and each of those counts once", all, distinct)
  return input.numeric(Frame.new(data.names, data.columns):take(firsts))
end

---Gives every row the label of its original.
---@param result dpwb.Posterior
---@param originals dpwb.Sequence
function repeats.put_back(result, originals)
  local labels, sizes = {}, {}
  for row, original in ipairs(originals) do
    local label = result.labels[original]
    labels[row] = label
    sizes[label] = (sizes[label] or 0) + 1
  end
  result.labels = labels
  result.sizes = sizes
  result._originals = originals
end

return repeats
