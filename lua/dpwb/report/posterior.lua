-- The report of a Dirichlet-process mixture. It keeps no rows, so the run brings them.
local gallery = require "dpwb.report.gallery"
local groups = require "dpwb.report.groups"
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local rows = require "dpwb.report.rows"
local text = require "dpwb.text"
local traits = require "dpwb.cluster.traits"

local METHOD = "The model is a Dirichlet-process mixture, which learns the number of groups along with "
  .. "their shapes. Of the groupings that it finds probable, this is the one nearest to them all."
local UNTESTED = "Such a mixture may give a few stray rows a group of their own, and may count a skewed "
  .. "group as several. Nothing here tests that the groups are real."

---@param posterior dpwb.Posterior
---@param run dpwb.report.Run
---@return dpwb.report.Groups
local function outline(posterior, run)
  local fit, sizes = posterior:fit(), lists.copy(posterior.sizes)
  local own = { labels = lists.up_to(posterior.groups), sizes = sizes, shares = {}, verdicts = {} }
  for g, size in ipairs(sizes) do
    own.shares[g] = size / lists.sum(sizes)
  end
  local members = traits.members(posterior.labels, run.weights, sizes, posterior.groups)
  own.traits = traits.of(assert(run.rows):select(fit.columns), fit._state.others, members)
  return own
end

---@param posterior dpwb.Posterior
---@return dpwb.Content
local function counts_table(posterior)
  local counts = posterior:_counts()
  return posterior.rhat ~= nil
    and html.table(
      "How many groups there may be",
      {
        { name = "groups", values = counts:column "groups" },
        { name = "probability", values = counts:column "probability", decimals = 3 },
      },
      "Groups of a single row count here too, so the likeliest number may exceed that of the answer."
    )
end

---@param posterior dpwb.Posterior
---@param run dpwb.report.Run
---@return dpwb.report.Parts
local function report(posterior, run)
  local own, fit, warning = outline(posterior, run), posterior:fit(), posterior:_warning()
  local all = text.rows(lists.sum(own.sizes))
  local lead = ("The model puts the %s into %s."):format(all, text.count(posterior.groups, "group"))
  local drawn = rows.choose(assert(run.rows):select(fit.columns), posterior.labels, run.weights)
  return {
    title = "A Dirichlet-process mixture of the rows",
    answer = {
      html.tag("p", lead, { class = "lead" }),
      html.each(
        "p",
        { warning and ("This answer is in doubt: %s."):format(warning) },
        { class = "caution" }
      ),
      groups.list(own),
      html.each("p", { posterior.groups > 1 and UNTESTED }),
    },
    figures = gallery(fit, drawn),
    tables = { groups.table(own, fit), counts_table(posterior) },
    method = { html.tag("p", METHOD), html.printed("The posterior in full", tostring(posterior)) },
    columns = fit.columns,
    left_out = {},
    call = { opening = "dpwb.dp.mixture(x", options = {} },
  }
end

return report
