-- A verdict on a row is its label, unless the row is atypical or has no cell.
local background = require "dpwb.mixture.background"
local schema = require "dpwb.schema"

local verdicts = { ATYPICAL = "none of these", EMPTY = "no data" }

---@type dpwb.Option
verdicts.level = {
  "level",
  schema.number { least = 0, below = 1 },
  'A row of lower typicality is "none of these". About this fraction of genuine rows will be.',
  default = 0.01,
}

---@param prediction dpwb.Prediction|dpwb.Classification
---@param level number
---@param has_noise? boolean whether a label may be that of the noise, which then stands
---@return string[] verdicts in which a number is "group 2", so that all are text
---@return number[] typicality which is NaN for a row without a cell
function verdicts.of(prediction, level, has_noise)
  local labels, cells = prediction.labels, prediction._rows.dimensions
  local found, typicality, names = {}, {}, {}
  for i, value in ipairs(prediction.typicality) do
    local label = labels[i]
    names[label] = names[label] or tonumber(label) and "group " .. label or label
    typicality[i] = cells[i] > 0 and value or 0 / 0
    local is_atypical = value < level and not (has_noise and label == background.LABEL)
    found[i] = cells[i] == 0 and verdicts.EMPTY or is_atypical and verdicts.ATYPICAL or names[label]
  end
  return found, typicality
end

return verdicts
