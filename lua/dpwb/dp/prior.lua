-- The option `prior` of dp.mixture.
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local prior = {}

local NUMBERS = schema.list(schema.number())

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

---The cells of the scale, row by row, from a matrix, its diagonal, or one number for all of that.
---@param scale any
---@param columns integer
---@return number[]
local function scale_cells(scale, columns)
  local what, rows, cells = "the prior's scale", {}, {}
  local is_matrix = type(scale) ~= "number" and schema.is_sequence(scale[1])
  local diagonal = not is_matrix and per_column(what, scale, columns)
  if is_matrix and #scale ~= columns then
    fail("%s has %s, but needs %d", what, text.count(#scale, "row"), columns)
  end
  for i = 1, is_matrix and columns or 0 do
    local row = ("row %d of %s"):format(i, what)
    rows[i] = per_column(row, schema.check(row, schema.sequence, scale[i]), columns)
  end
  for i = 1, columns do
    for j = 1, columns do
      local cell = diagonal and (i == j and diagonal[i] or 0) or rows[i][j]
      if is_matrix and (cell - rows[j][i]) ^ 2 > 1e-18 * math.abs(rows[i][i] * rows[j][j]) then
        fail("%s is not symmetric in row %d and column %d", what, i, j)
      end
      table.insert(cells, cell)
    end
  end
  return cells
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
  checked.scale = checked.scale and input.numbers(scale_cells(checked.scale, columns), "the scale")
  return checked
end

return prior
