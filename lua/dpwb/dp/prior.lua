-- The option `prior` of dp.mixture.
local Diagonal = require "dpwb.diagonal"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local prior = {}

local NUMBERS = schema.list(schema.number())

-- Mirrored entries of a scale may differ by this, as correlations: by rounding, and no more.
local ASYMMETRY = 1e-9

local FIELDS = schema.new {
  { "mean", NUMBERS, "The centre of the clusters' means." },
  { "kappa", schema.number { least = 1e-12, most = 1e12 }, "The rows that this centre is worth." },
  { "df", schema.number { above = 0, most = 1e9 }, "Of the covariances' inverse Wishart." },
  { "scale", schema.either(schema.number(), schema.sequence), "Its scale matrix." },
}

---One number for each column, for which a single one will do.
---@param what string
---@param values any
---@param columns integer
---@return number[]
local function per_column(what, values, columns)
  local list = schema.check(what, NUMBERS, values)
  if #list ~= columns and type(values) ~= "number" then
    local found, wanted = text.count(#list, "number"), text.count(columns, "column")
    fail("%s has %s, but the data has %s", what, found, wanted)
  end
  for j = 2, columns do
    list[j] = list[j] or list[1]
  end
  return list
end

local SCALE = "the prior's scale"

---@param scale dpwb.Sequence
---@param columns integer
---@return number[][]
local function symmetric_rows(scale, columns)
  if #scale ~= columns then
    fail("%s has %s, but needs %d", SCALE, text.count(#scale, "row"), columns)
  end
  local rows = {}
  for i = 1, columns do
    local what = ("row %d of %s"):format(i, SCALE)
    rows[i] = per_column(what, schema.check(what, schema.sequence, scale[i]), columns)
  end
  for i = 1, columns do
    for j = i + 1, columns do
      local unit = math.sqrt(math.abs(rows[i][i])) * math.sqrt(math.abs(rows[j][j]))
      if math.abs(rows[i][j] - rows[j][i]) > ASYMMETRY * unit then
        fail("%s is not symmetric in row %d and column %d", SCALE, i, j)
      end
    end
  end
  return rows
end

---The entries of the scale, row by row, from a matrix, its diagonal, or one number for all of that.
---@param scale any
---@param columns integer
---@return number[]
local function scale_entries(scale, columns)
  local is_matrix = type(scale) ~= "number" and schema.is_sequence(scale[1])
  local rows = is_matrix and symmetric_rows(scale, columns)
    or Diagonal.new(per_column(SCALE, scale, columns))
  local entries = {}
  for i = 1, columns do
    lists.extend(entries, rows[i])
  end
  return entries
end

---The user's prior as the native module reads it.
---@param given table?
---@param columns integer
---@return {mean?: dpwb.Sequence, kappa?: number, df?: number, scale?: dpwb.Sequence}
function prior.check(given, columns)
  local checked = FIELDS:check(given)
  if checked.df and checked.df <= columns - 1 then
    fail("the prior's df must be above %d, the columns less 1, not %s", columns - 1, checked.df)
  end
  if given and checked.mean then
    checked.mean = input.numbers(per_column("the prior's mean", given.mean, columns), "the mean")
  end
  checked.scale = checked.scale
    and input.numbers(scale_entries(checked.scale, columns), "the scale")
  return checked
end

return prior
