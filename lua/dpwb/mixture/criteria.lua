-- The criteria that rank cells. Larger is better.
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local schema = require "dpwb.schema"

local criteria = {}

criteria.NAMES = { "bic", "icl", "icl_andrews", "aic", "sabic" }
criteria.kind = schema.choice(lists.extend(lists.copy(criteria.NAMES), { "loglik" }))

---Sets each criterion of a cell from its log-likelihood.
---docs/methods.md: Criteria.
---@param cell dpwb.Cell
---@param count number of rows
---@param log_certainty number the sum of the logs of each row's largest posterior
function criteria.score(cell, count, log_certainty)
  local fit, size = 2 * cell.loglik, cell.parameter_count
  cell.bic = fit - size * math.log(count)
  cell.icl = cell.bic + 2 * log_certainty
  cell.icl_andrews = cell.bic + log_certainty
  cell.aic = fit - 2 * size
  cell.sabic = fit - size * math.log((count + 2) / 24)
end

---The cells that have a score, best first. A tie goes to the simpler model, then to the earlier.
---@param cells dpwb.Cell[]
---@param criterion string
---@return dpwb.Cell[]
function criteria.rank(cells, criterion)
  local ranked, tie_break = {}, {}
  for i, cell in ipairs(cells) do
    if cell.loglik then table.insert(ranked, cell) end
    tie_break[cell] = models.freedom(assert(models.get(cell.family, cell.model))) * #cells + i
  end
  table.sort(ranked, function(a, b)
    if a[criterion] ~= b[criterion] then return a[criterion] > b[criterion] end
    if a.parameter_count ~= b.parameter_count then return a.parameter_count < b.parameter_count end
    return tie_break[a] < tie_break[b]
  end)
  return ranked
end

return criteria
