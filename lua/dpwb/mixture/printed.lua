-- A fit in words and tables.
local background = require "dpwb.mixture.background"
local cells = require "dpwb.mixture.cells"
local covariates = require "dpwb.evidence.covariates"
local fixed = require "dpwb.mixture.fixed"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local prior = require "dpwb.mixture.prior"
local profiles = require "dpwb.mixture.profiles"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"

local printed = {}

---As in "178 rows of 13 columns, standardized".
---@param count number?
---@param columns integer
---@param standardized boolean
---@param plain? integer how many are plain numbers, which alone have a scale
---@return string
function printed.data(count, columns, standardized, plain)
  local rows = count and text.rows(count) .. " of " or ""
  local size = rows .. text.count(columns, "column")
  if plain == 0 then return size end
  return size .. (standardized and ", standardized" or ", not standardized")
end

---What a reader of this fit should be wary of, a sentence each.
---@param fit dpwb.Fit
---@return string[]
function printed.cautions(fit)
  local lines = covariates.cautions(fit)
  for _, range in ipairs(fit.on_edge) do
    local line =
      "The winner is on the edge of the range of %s: a wider range may hold a better fit."
    table.insert(lines, line:format(range))
  end
  if fit.converged == false then
    table.insert(
      lines,
      spelling.fill "The run had not converged when `max_iterations` or a callback stopped it."
    )
  end
  if fit.is_df_held then
    table.insert(
      lines,
      "The degrees of freedom were held up, as heavier tails made a group collapse."
    )
  end
  return lines
end

---@param fit dpwb.Fit
---@return string
local function group_table(fit)
  local state = fit._state
  local columns = {
    { name = "group", values = background.labels(state) or lists.up_to(state.cell.groups) },
    { name = "weight", values = background.weights(state), decimals = 3 },
  }
  if fit.sizes then table.insert(columns, 2, { name = "rows", values = fit.sizes }) end
  local df = parameters.each(state.mixture, "df")
  if df then table.insert(columns, { name = "df", values = df, decimals = 1 }) end
  return text.table(columns)
end

---@param fit dpwb.Fit
---@return string
local function score_line(fit)
  return ("loglik %.2f, %s, BIC %.2f, ICL %.2f (larger is better)"):format(
    fit.loglik,
    text.count(fit.parameter_count, "parameter"),
    fit.bic,
    fit.icl
  )
end

---The model, and all that the fit assumes beyond it, a line each.
---@param fit dpwb.Fit
---@return string[]
local function model_lines(fit)
  local state = fit._state
  local data = printed.data(fit.count, #fit.columns, fit.standardized, #state.columns)
  local lines = { ("A mixture, %s, for %s"):format(cells.title(fit), data) }
  table.insert(lines, models.in_words(cells.model(fit)))
  if state.prior then table.insert(lines, prior.in_words(state.prior)) end
  if state.fixed then table.insert(lines, fixed.in_words(state.fixed)) end
  if fit.noise then table.insert(lines, background.in_words(state)) end
  return lines
end

---@param fit dpwb.Fit
---@return string
function printed.fit(fit)
  local lines = model_lines(fit)
  if fit.loglik then table.insert(lines, score_line(fit)) end
  if fit.starts and fit.starts > 1 then
    table.insert(lines, ("%d of %d starts reached this optimum"):format(fit.hits, fit.starts))
  end
  if fit.powers then table.insert(lines, powers.line(fit._state)) end
  table.insert(lines, group_table(fit))
  if fit._state.design and fit.groups > 1 then table.insert(lines, covariates.table(fit)) end
  table.insert(lines, (profiles.table(fit)))
  return table.concat(lists.extend(lines, printed.cautions(fit)), "\n")
end

return printed
