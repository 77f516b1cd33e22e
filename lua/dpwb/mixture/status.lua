-- The engine's word on a fit, as a cell's status and a reason.
local models = require "dpwb.mixture.models"
local text = require "dpwb.text"

local status = {}

---Full covariances are fitted to at most this many columns.
status.MOST_DENSE_COLUMNS = 2000

-- Each is a status, a reason, and perhaps a better reason for when a column is to blame.
local MEANINGS = {
  converged = { "ok" },
  not_converged = { "not_converged" },
  unfinished = { "unfinished" },
  emptied = { "degenerate", "a group was left without rows" },
  collapsed = {
    "degenerate",
    "a group shrank until it had no spread",
    "a group shrank until it had no spread of its own in column {column}",
  },
  too_few_rows = {
    "degenerate",
    "a group has fewer than the {needed} that its own covariance needs",
  },
  thin = {
    "degenerate",
    "a group is over ten times thinner than the others, on fewer than the {needed} that rule out chance",
  },
  on_rounding = {
    "degenerate",
    "a group sits on tied values: it is narrower than the rounding of column {column}",
  },
  on_heap = {
    "degenerate",
    "a group sits on tied values: it is thin around one frequent value of column {column}",
  },
  on_copies = { "degenerate", "a group holds little but copies of one row" },
  coinciding = { "degenerate", "two groups were equal at the start, and so could not part" },
  no_start = { "degenerate", "no start led to a proper fit" },
  too_many_groups = { "not_estimable", "there are more groups than distinct rows" },
  too_many_factors = { "not_estimable", "the data's {columns} can support at most {factors}" },
  too_little_data = { "not_estimable", "the model needs at least {needed} that differ" },
  not_holdable = { "not_estimable", "the fixed values do not suit it: {why}" },
  unidentified = {
    "not_estimable",
    "it has more parameters than the cross table of the categories can tell apart",
  },
  too_many_columns = {
    "not_estimable",
    ("full covariances take at most %s; use a factor model"):format(
      text.count(status.MOST_DENSE_COLUMNS, "column")
    ),
  },
}

---@param result dpwb.NativeAnswer
---@param names string[] of the columns
---@return string status
---@return string? reason
function status.explain(result, names)
  local meaning = MEANINGS[result.status]
  local reason = result.column and meaning[3] or meaning[2]
  if not reason then return meaning[1] end
  if result.status == "too_many_factors" and models.most_factors(#names) == 0 then
    return meaning[1], "a factor model needs at least 4 columns"
  end
  local facts = {
    why = result.why,
    column = result.column and ('"%s"'):format(text.clean(names[result.column])),
    needed = text.count(result.needed or 0, "row"),
    columns = text.count(#names, "column"),
    factors = text.count(models.most_factors(#names), "factor"),
  }
  return meaning[1], (reason:gsub("{(%l+)}", facts))
end

return status
