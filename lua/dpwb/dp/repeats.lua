-- Data that is largely repeated rows is fitted on its distinct rows. To a continuous model each set
-- of equal rows would be a cluster of no variance. originals[i] is row i's number among the distinct.
local column = require "dpwb.native.column"
local columns = require "dpwb.data.columns"
local input = require "dpwb.data.input"
local native = require "dpwb.native.dp_mixture"
local native_shards = require "dpwb.native.shards"
local note = require "dpwb.note"
local text = require "dpwb.text"

local repeats = {}

---The originals, if the data is largely repeats. Only complete numbers on one rank are compared.
---@param frame dpwb.Frame
---@return dpwb.Sequence?
function repeats.find(frame)
  if native_shards.is_distributed(frame._columns) then return nil end
  for _, cells in ipairs(frame._columns) do
    if columns.is_text(cells) or column.missing(cells) > 0 then return nil end
  end
  return native.repeats(input.numeric(frame))
end

---@param frame dpwb.Frame
---@param originals dpwb.Sequence
---@return dpwb.Frame
function repeats.leave_out(frame, originals)
  local firsts = {}
  for row, original in ipairs(originals) do
    firsts[original] = firsts[original] or row
  end
  local all, distinct = text.count(#frame, "row"), text.count(#firsts, "distinct one")
  note("dp.mixture: the %s repeat %s, and each of those counts once", all, distinct)
  return frame:take(firsts)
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
  result._places, result._counts_repeats_once = originals, true
end

return repeats
