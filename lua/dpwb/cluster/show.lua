-- Clusters in words.
local answer = require "dpwb.cluster.answer"
local cells = require "dpwb.mixture.cells"
local chain = require "dpwb.preprocess.chain"
local choice = require "dpwb.cluster.columns"
local lists = require "dpwb.lists"
local model = require "dpwb.cluster.model"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local traits = require "dpwb.cluster.traits"
local vote = require "dpwb.cluster.vote"

---@class dpwb.Clusters
local Clusters = require "dpwb.cluster.object"

local show = {}

-- A weaker trait sets a group apart in fewer than seven pairs of ten.
local MOST_TRAITS, LEAST_STRENGTH = 4, 0.4
local MOST_NAMED_OUTLIERS, MOST_ALIGNED_GROUPS = 10, 12
local DIGITS = 3

local ALIGNMENT_WORDS = {
  { 0.8, "lines up closely with the groups" },
  { 0.5, "lines up with the groups" },
  { 0.25, "lines up loosely with the groups" },
}

---@param share number
---@return string
local function percent(share)
  return ("%.0f%%"):format(100 * share)
end

---@param found dpwb.Clusters
---@return string
local function title(found)
  return ("%s in %s of %s"):format(
    text.count(found.groups, "group"),
    text.rows(lists.sum(found.sizes)),
    text.count(#found.columns, "column")
  )
end

---@param test dpwb.GroupTest
---@return string
function show.evidence(test)
  local level = ("The test for one group, at the %s level, "):format(percent(test.level))
  if test.samples == 0 then return level .. "finds no sign of more: two or three fit no better." end
  return ("%s%s: two or three gain %.0f in BIC, and %s of %s of one population gained as much."):format(
    level,
    test.has_groups and "finds more" or "finds no evidence of more",
    test.gain,
    test.reached == 0 and "none" or test.reached,
    text.count(test.samples, "sample")
  )
end

---@param trait dpwb.Trait
---@return string
local function trait_words(trait)
  local name = text.clean(trait.column)
  if trait.level then
    return ("%s = %s (%s)"):format(name, text.value(trait.level), percent(trait.share))
  end
  local side = trait.strength > 0 and "high" or "low"
  return ("%s %s (%s)"):format(side, name, text.number(trait.median, DIGITS))
end

---@param own dpwb.Trait[]
---@param least? number the strength that a trait needs
---@return string
function show.description(own, least)
  local words = {}
  for k = 1, math.min(MOST_TRAITS, #own) do
    local has_cells = own[k].median or own[k].level
    if has_cells and math.abs(own[k].strength) >= (least or LEAST_STRENGTH) then
      table.insert(words, trait_words(own[k]))
    end
  end
  return words[1] and table.concat(words, ", ") or "no one column"
end

---@param found dpwb.Clusters
---@return string
local function group_table(found)
  local shown = text.table({
    { name = "group", values = lists.first(model.labels(found._model), #found.sizes) },
    { name = "rows", values = found.sizes },
    { name = "firmness", values = found.firmness, decimals = 2, missing = "" },
  }, { rows = math.huge })
  if found.groups == 1 or not found.traits then return shown end
  local lines, indent = {}, #shown:match "[^\n]*" + 2
  for line in shown:gmatch "[^\n]+" do
    local own = found.traits[#lines]
    local words = #lines == 0 and "what sets it apart (with its median or share)"
      or own and text.wrap(show.description(own), text.width, indent)
    table.insert(lines, words and text.pad(line, indent) .. words or line)
  end
  return table.concat(lines, "\n")
end

---@param found dpwb.Clusters
---@param row integer
---@return string
local function wild_cell(found, row)
  local data, limits = found._work.study.data, found._model.limits
  for j, name in ipairs(data.names) do
    local value = data.columns[j][row]
    if value < limits.low[j] or value > limits.high[j] then
      return (" with %s = %s"):format(text.clean(name), text.number(value))
    end
  end
  return ""
end

---@param found dpwb.Clusters
---@return string?
function show.outlier_line(found)
  local rows, words = found.outliers or {}, {}
  if not rows[1] then return nil end
  local names = traits.row_names(found._question.frame, found.left_out)
  for k = 1, math.min(#rows, MOST_NAMED_OUTLIERS) do
    local name = names and (" (%s)"):format(text.value(names[rows[k]])) or ""
    words[k] = ("row %d%s%s"):format(rows[k], name, wild_cell(found, rows[k]))
  end
  local more = #rows > #words and (", and %d more"):format(#rows - #words) or ""
  return ("Outliers: %s%s."):format(table.concat(words, ", "), more)
end

---@param own dpwb.Alignment
---@return string
function show.alignment_line(own)
  local parts = {}
  for g = 1, math.min(#own.levels, MOST_ALIGNED_GROUPS) do
    parts[g] = ("%d is %s %s"):format(g, percent(own.shares[g]), text.value(own.levels[g]))
  end
  for _, words in ipairs(ALIGNMENT_WORDS) do
    if own.strength >= words[1] then
      local line = "%s %s (V = %.2f): group %s."
      return line:format(text.clean(own.column), words[2], own.strength, table.concat(parts, "; "))
    end
  end
  return ("%s does not line up with the groups."):format(text.clean(own.column))
end

---@param work dpwb.Work?
---@return string
local function why_chosen(work)
  local chosen = work and work.answer.choice
  if not (work and chosen) then return "" end
  local poll = answer.poll(work.study)
  if chosen.voter ~= poll.plain_winner then
    return (" It is nearest to the vote of %s."):format(text.count(#poll.heard, "fit"))
  end
  if chosen.voter.cell.family == "lca" then return " BIC chose it." end
  return " The data is plainly such a mixture, so BIC chose it."
end

---@param found dpwb.Clusters
---@return string
function show.model_line(found)
  local own = found._model
  local parts = { (cells.title(own.fit):gsub(" group", " component")) }
  if own.fit.powers then table.insert(parts, "on power-transformed columns") end
  if own.fit.noise then table.insert(parts, "with a uniform background") end
  if own.inputs then table.insert(parts, "after " .. chain.title(own.steps)) end
  return ("The model is %s.%s"):format(table.concat(parts, ", "), why_chosen(found._work))
end

---@param found dpwb.Clusters
---@return string?
local function sample_line(found)
  local work = found._work
  if not work or work.study.sample.is_all then return nil end
  local rare = found.groups - work.answer.sampled_groups
  return ("The test and the vote saw a sample of %s. A search of all the rows then found %s."):format(
    text.count(#work.study.frame, "row"),
    rare == 0 and "no rarer group" or text.count(rare, "rare group")
  )
end

---The two groups that the next coarser answer joins.
---@param work dpwb.Work
---@param chosen dpwb.Choice
---@return integer[]?
local function next_join(work, chosen)
  local poll, first_in = answer.poll(work.study), {}
  local is_nested = work.first.choice and chosen.voter == work.first.choice.voter
  local coarser = is_nested and chosen.groups > 2 and vote.cut(poll, chosen.groups - 1, chosen)
  if not coarser then return nil end
  for component, whole in ipairs(vote.groups_of(poll, coarser.voter, coarser.steps)) do
    local group = work.answer.model.group_of[component]
    if group > 0 then
      first_in[whole] = first_in[whole] or group
      if first_in[whole] ~= group then return lists.sorted { first_in[whole], group } end
    end
  end
end

---The group from which the next finer answer takes the most rows; nil if there is no such answer.
---@param work dpwb.Work
---@param chosen dpwb.Choice
---@return integer?
local function next_split(work, chosen)
  local poll, parts, best, most = answer.poll(work.study), {}, nil, 0
  local finer = vote.cut(poll, chosen.groups + 1, work.first.choice)
  if not finer then return nil end
  local part_of = vote.groups_of(poll, finer.voter, finer.steps)
  for k, component in ipairs(chosen.voter.labels) do
    local group, part = work.answer.model.group_of[component], part_of[finer.voter.labels[k]]
    local own = parts[group] or { all = 0, largest = 0 }
    own.all, own[part] = own.all + 1, (own[part] or 0) + 1
    own.largest = math.max(own.largest, own[part])
    parts[group] = own
  end
  for group = 1, chosen.groups do
    local moved = parts[group] and parts[group].all - parts[group].largest or 0
    if moved > most then
      best, most = group, moved
    end
  end
  return best
end

---@param found dpwb.Clusters
---@param spell_cut fun(groups: integer): string
---@return string?
function show.cut_line(found, spell_cut)
  local work = found._work
  if not work then return nil end
  if found.groups == 1 then
    return ("%s gives the best split all the same."):format(spell_cut(2))
  end
  local chosen = work.answer.choice
  if not chosen or chosen.groups ~= found.groups then return nil end
  local parts, joined, split = {}, next_join(work, chosen), next_split(work, chosen)
  if joined then
    parts[1] = ("%s joins groups %d and %d"):format(
      spell_cut(found.groups - 1),
      table.unpack(joined)
    )
  end
  if split then
    table.insert(parts, ("%s splits group %d"):format(spell_cut(found.groups + 1), split))
  end
  return parts[1] and ("The next best answers: %s."):format(table.concat(parts, "; "))
end

---All but the columns that were left out.
---@param found dpwb.Clusters
---@param spell_cut fun(groups: integer): string
---@return string[]
function show.lines(found, spell_cut)
  local sentences, lines = {}, { title(found), group_table(found) }
  if found.groups > 1 then
    for _, own in ipairs(found.alignments or {}) do
      table.insert(sentences, show.alignment_line(own))
    end
  end
  table.insert(sentences, (show.outlier_line(found)))
  table.insert(sentences, found.test and show.evidence(found.test))
  table.insert(sentences, (sample_line(found)))
  table.insert(sentences, show.model_line(found))
  table.insert(sentences, (show.cut_line(found, spell_cut)))
  for _, sentence in ipairs(sentences) do
    table.insert(lines, text.wrap(sentence, text.width))
  end
  return lines
end

function Clusters:__tostring()
  local lines = show.lines(self, function(groups)
    return spelling.method(("cut(%d)"):format(groups))
  end)
  return table.concat(lists.extend(lines, choice.lines(self.left_out or {})), "\n")
end

return show
