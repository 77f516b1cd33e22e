-- The report of a result of dpwb.cluster.
local choice = require "dpwb.cluster.columns"
local gallery = require "dpwb.report.gallery"
local gaps = require "dpwb.data.gaps"
local groups = require "dpwb.report.groups"
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local rows = require "dpwb.report.rows"
local show = require "dpwb.cluster.show"
local text = require "dpwb.text"

local FIRM, FAIRLY_FIRM = 0.85, 0.65 -- the mean support of a group's rows
local MOST_VOTERS = 10

local METHOD = "dpwb tested whether the rows are one population. Then it fitted mixture models of many "
  .. "shapes and sizes, and took the grouping on which they agree best. Firmness is the average support "
  .. "of a group's rows, from 0 to 1: it is 1 if all the models agree, and are sure of every row."

---@param found dpwb.Clusters
---@return dpwb.report.Groups
local function outline(found)
  local own =
    { labels = lists.up_to(found.groups), sizes = found.sizes, shares = {}, verdicts = {} }
  for g, firmness in ipairs(found.firmness) do
    local word = firmness >= FIRM and "firm" or firmness >= FAIRLY_FIRM and "fairly firm" or "loose"
    own.shares[g] = found.sizes[g] / lists.sum(found.sizes)
    own.verdicts[g] = firmness == firmness and ("%s, at %.2f out of 1"):format(word, firmness)
      or nil
  end
  own.traits = found.traits
  return own
end

---@param found dpwb.Clusters
---@return string
local function lead(found)
  local all, outliers = text.rows(lists.sum(found.sizes)), found.sizes[found.groups + 1] or 0
  local question = found._question or { options = {} }
  local line = ("The %s fall into %d groups."):format(all, found.groups)
  if question.cut or question.options.groups then
    line = ("As asked, the %s are taken as %s."):format(all, text.count(found.groups, "group"))
  elseif found.groups == 1 then
    line = ("The %s show no separate groups: they are best taken as one."):format(all)
  end
  if outliers < 0.5 then return line end
  return ("%s %s to no group."):format(
    line,
    text.count(math.floor(outliers + 0.5), "row belongs", "rows belong")
  )
end

---@param found dpwb.Clusters
---@return dpwb.Content
local function cautions(found)
  if found.groups == 1 then return {} end
  local loose = {}
  for g, firmness in ipairs(found.firmness) do
    if firmness < FAIRLY_FIRM then table.insert(loose, g) end
  end
  local is_forced = found.test and not found.test.has_groups
  local doubt =
    "Do not lean on %s %s: other models that fit about as well divide those rows differently."
  return html.each("p", {
    is_forced
      and "The data gives no evidence of more than one group, so these may be slices of one population.",
    loose[1] and doubt:format(loose[2] and "groups" or "group", text.list(loose)),
  }, { class = "caution" })
end

---@param found dpwb.Clusters
---@return dpwb.Content
local function findings(found)
  local lines = {}
  if found.groups > 1 then
    for k, own in ipairs(found.alignments or {}) do
      lines[k] = show.alignment_line(own)
    end
  end
  if lines[1] then lines[1] = "Of the columns that had no say in the grouping, " .. lines[1] end
  return html.each("p", lists.extend(lines, { (show.outlier_line(found)) }))
end

---@param found dpwb.Clusters
---@return dpwb.Content
local function vote_table(found)
  if found.groups == 1 or not (found._work and found._work.study.poll) then return false end
  local votes = found:votes():sort("vote", { descending = true })
  local leading = votes:take(lists.up_to(math.min(#votes, MOST_VOTERS)))
  local columns =
    leading:select({ "model", "family", "transform", "groups", "bic", "vote" }):_text_columns {}
  columns[4].name, columns[5].name = "components", "BIC"
  columns[5].decimals, columns[6].decimals = 1, 3
  local remark = "Of %s. A larger BIC is better, and a group may be made of several components."
  return html.table("The models with most say", columns, remark:format(text.count(#votes, "fit")))
end

---@param found dpwb.Clusters
---@param run dpwb.report.Run
---@return dpwb.Content
local function method(found, run)
  local cuts = show.cut_line(found, function(count)
    return (run.source and "--groups %d" or ":cut(%d)"):format(count)
  end)
  local lines = { METHOD, found.test and show.evidence(found.test), show.model_line(found), cuts }
  return { html.each("p", lines), vote_table(found) }
end

---What the command has not said already.
---@param found dpwb.Clusters
---@param run dpwb.report.Run
---@return string[]
local function left_out(found, run)
  local gone = {}
  for _, column in ipairs(found.left_out) do
    if not run.used or lists.position(run.used, column.name) then table.insert(gone, column) end
  end
  return lists.extend(
    choice.lines(gone),
    { not run.source and gaps.remark(found._work.study.data.source) or nil }
  )
end

---@param found dpwb.Clusters
---@param run dpwb.report.Run
---@return dpwb.report.Parts
local function clusters(found, run)
  local own, data = outline(found), found._work and found._work.study.data
  local parts =
    { title = "Groups", columns = found.columns, left_out = {}, method = method(found, run) }
  parts.answer = {
    html.tag("p", lead(found), { class = "lead" }),
    cautions(found),
    groups.list(own),
    findings(found),
  }
  parts.figures = gallery(found, data and rows.choose(data.source, found.labels, data.weights))
  parts.tables = groups.table(own, found)
  if data then
    local options = lists.copy_fields(found._question.options)
    options.groups = found._question.cut or options.groups
    parts.call = { opening = "dpwb.cluster(x", options = options }
    parts.left_out = left_out(found, run)
  end
  return parts
end

return clusters
