-- The report of one mixture, which may be the winner of a grid.
local background = require "dpwb.mixture.background"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local gallery = require "dpwb.report.gallery"
local gaps = require "dpwb.data.gaps"
local groups = require "dpwb.report.groups"
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local native = require "dpwb.native.prediction"
local pictures = require "dpwb.report.pictures"
local plot = require "dpwb.plot"
local rows = require "dpwb.report.rows"
local text = require "dpwb.text"
local traits = require "dpwb.cluster.traits"

local MOST_RANKED = 10
local HEADINGS = { parameter_count = "parameters", loglik = "log-likelihood" }
local UNTESTED = "A model always returns the groups that it is asked for, and a criterion may count a "
  .. "skewed group as several. Nothing here tests that the groups are real."
local UNVALIDATED = "The classes were given, and the model was not tested on held-out rows."

---@param fit dpwb.Fit
---@param own dpwb.report.Groups
local function describe_rows(fit, own)
  local data, numbers = assert(fit._state.data), lists.up_to(fit.groups)
  local found = native.assign(
    data,
    fit._state.mixture,
    { labels = true, names = lists.extend(numbers, { background.LABEL }) }
  )
  local members = traits.members(found.labels, data.weights, fit.sizes, fit.groups)
  local sums, counts = lists.filled(fit.groups, 0), lists.filled(fit.groups, 0)
  for k, row in ipairs(members.rows) do
    local g, weight = members.groups[k], members.weights[k]
    sums[g], counts[g] = sums[g] + weight * fit.posterior[row][g], counts[g] + weight
  end
  for g, count in ipairs(data.known and {} or counts) do
    own.verdicts[g] = count > 0
        and ("their average probability of it is %.2f"):format(sums[g] / count)
      or nil
  end
  own.traits = members.rows[1] and traits.of(data.source, data.others, members)
end

---@param fit dpwb.Fit
---@return dpwb.report.Groups
local function outline(fit)
  local own = { labels = {}, shares = {}, sizes = fit.sizes, verdicts = {} }
  for g, component in ipairs(fit.components) do
    own.labels[g] = component.name or g
    own.shares[g] = fit.sizes and fit.sizes[g] / lists.sum(fit.sizes) or component.weight
  end
  if fit._state.data then describe_rows(fit, own) end
  return own
end

---@param fit dpwb.Fit
---@param run dpwb.report.Run
---@return string
local function lead(fit, run)
  local count = text.count(fit.groups, "group")
  if not fit.count then
    return ("This mixture of %s was given, and not fitted to rows."):format(count)
  end
  local subject = run.grid and ("The best of %s"):format(text.count(#run.grid.cells, "model"))
    or "This model"
  local line = ("%s puts the %s into %s."):format(
    subject,
    text.rows(fit.sizes and lists.sum(fit.sizes) or assert(fit.count)),
    count
  )
  local outliers = fit.noise and fit.sizes and fit.sizes[fit.groups + 1] or 0
  return outliers < 0.5 and line
    or ("%s It leaves %s in no group."):format(line, text.rows(outliers))
end

---@param cell dpwb.Cell
---@return string
local function ranked_title(cell)
  return cells.title(cell) .. (cell.status == "unfinished" and " (unfinished: a lower bound)" or "")
end

---@param grid dpwb.Grid
---@param criterion string
---@return dpwb.Content
local function ranking(grid, criterion)
  local ranked = criteria.rank(grid.cells, criterion)
  local columns = { { name = "model", values = {} } }
  for j, key in ipairs(lists.distinct { "parameter_count", "loglik", "bic", "icl", criterion }) do
    columns[j + 1] =
      { name = HEADINGS[key] or key:upper(), values = {}, decimals = j == 1 and 0 or 1 }
    for k = 1, math.min(#ranked, MOST_RANKED) do
      columns[1].values[k], columns[j + 1].values[k] = ranked_title(ranked[k]), ranked[k][key]
    end
  end
  local remark = "Larger is better. Of the %d models, %d had a proper fit."
  return {
    pictures.figure(
      plot.criteria(grid, { criterion = criterion }),
      "Every model's score. The highest wins."
    ),
    html.table(
      "The best models by " .. criterion:upper(),
      columns,
      remark:format(#grid.cells, #ranked)
    ),
  }
end

---@param fit dpwb.Fit
---@return dpwb.report.Call
local function call_of(fit)
  local state, data = fit._state, assert(fit._state.data)
  ---@type table<string, any>
  local options =
    { family = fit.family, model = fit.model, groups = fit.groups, factors = fit.factors }
  for _, other in ipairs(state.others) do
    options[other.kind] = other.kind == "heaps"
      or lists.extend(options[other.kind] or {}, { other.name })
  end
  options.prior, options.fixed, options.transform = fit.prior, fit.fixed, fit.powers and "power"
  options.noise = fit.noise
    and (state.mixture.blocks.background.is_learned or { volume = fit.noise.volume })
  options.row_weights, options.known, options.covariates = data.weights, data.known, state.design
  if not fit.standardized and state.columns[1] then options.standardize = false end
  if not state.others[1] then options.continuous = "all" end
  local remark = "With these columns as x, this call fits the same model. Its search may end at another "
    .. "optimum, so compare the log-likelihood:"
  return { opening = "dpwb.mixture.fit(x", options = options, remark = remark }
end

---@param fit dpwb.Fit
---@return string[]
local function left_out(fit)
  local lines = {}
  for _, name in ipairs(fit._state.given or {}) do
    if not lists.position(fit.columns, name) then
      table.insert(lines, "Left out (it follows from the other columns): " .. name)
    end
  end
  return lists.extend(lines, { fit._state.data and gaps.remark(fit._state.data.source) })
end

---@param fit dpwb.Fit
---@param run dpwb.report.Run
---@return dpwb.report.Parts
local function report(fit, run)
  local own, data = outline(fit), fit._state.data
  local doubt = fit._state.names and UNVALIDATED or fit.groups > 1 and UNTESTED
  return {
    title = "A mixture model" .. (run.source and " of the rows" or ""),
    answer = {
      html.tag("p", lead(fit, run), { class = "lead" }),
      html.each("p", fit:cautions(), { class = "caution" }),
      groups.list(own),
      html.each("p", { fit.count and doubt }),
    },
    figures = gallery(fit, data and rows.choose(data.source, fit.labels, data.weights)),
    tables = groups.table(own, fit),
    method = {
      html.tag(
        "p",
        ("The model is %s: %s."):format(cells.title(fit), models.in_words(cells.model(fit)))
      ),
      run.grid and ranking(run.grid, run.criterion or "bic"),
      html.printed("The fit in full", tostring(fit)),
    },
    columns = fit.columns,
    left_out = run.source and {} or left_out(fit),
    call = data and call_of(fit),
  }
end

return report
