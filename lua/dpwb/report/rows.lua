-- The rows that a report draws.
local background = require "dpwb.mixture.background"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local pictures = require "dpwb.report.pictures"
local plot = require "dpwb.plot"
local sampling = require "dpwb.data.sampling"
local views = require "dpwb.classify.views"

local rows = {}

local MOST_ROWS, MOST_CELLS = 50000, 2000000 -- more change no picture
local FEWEST_OF_A_GROUP = 30 -- rows that are always drawn, so that a rare group shows
local MOST_OVERHANG = 0.5 -- of the groups' range: how far an axis follows the outliers

---@class dpwb.report.Rows
---@field frame dpwb.Frame
---@field labels dpwb.Label[]
---@field weights? number[]
---@field remark string for a caption; empty if they are all the rows

---Evenly spaced rows of each label, among those that count.
---@param frame dpwb.Frame
---@param labels dpwb.Sequence
---@param weights dpwb.Sequence?
---@return dpwb.report.Rows
function rows.choose(frame, labels, weights)
  local stride = math.ceil(#frame / math.min(MOST_ROWS, MOST_CELLS / #frame._names))
  local picks, seen = {}, {}
  for i, label in ipairs(labels) do
    if label and (not weights or weights[i] > 0) then
      seen[label] = (seen[label] or 0) + 1
      if seen[label] <= FEWEST_OF_A_GROUP or seen[label] % stride == 0 then
        table.insert(picks, i)
      end
    end
  end
  return {
    frame = sampling.take(frame, picks),
    labels = lists.pick(labels, picks),
    weights = weights and lists.pick(weights, picks),
    remark = stride > 1 and (" About one row in %d is drawn."):format(stride) or "",
  }
end

---The ends of an axis that far outliers do not stretch; nil if there are none.
---@param numbers dpwb.Sequence
---@param labels dpwb.Label[]
---@return number[]?
function rows.range(numbers, labels)
  local low, high = math.huge, -math.huge
  for i, value in ipairs(numbers) do
    if labels[i] ~= background.LABEL and value == value then
      low, high = math.min(low, value), math.max(high, value)
    end
  end
  local reach, is_stretched = MOST_OVERHANG * (high - low), false
  for _, value in ipairs(numbers) do
    is_stretched = is_stretched or value < low - reach or value > high + reach
  end
  return is_stretched and reach > 0 and { low - reach / 2, high + reach / 2 } or nil
end

---@param drawn dpwb.report.Rows
---@return dpwb.Markup? nil unless the rows are curves
function rows.spectra(drawn)
  local numbers = drawn.frame:numeric()
  if not (numbers._names[1] and views.are_spectra(input.numeric(numbers))) then return nil end
  local caption =
    "Each row as a curve, and below it how the average of each colour differs from that of all rows."
  return pictures.figure(plot.spectra(numbers, { color = drawn.labels }), caption .. drawn.remark)
end

return rows
