-- The method, step by step: the test, the panels, the vote, and all the rows.
local Fit = require "dpwb.mixture.object"
local all_rows = require "dpwb.cluster.all_rows"
local background = require "dpwb.mixture.background"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local model = require "dpwb.cluster.model"
local native = require "dpwb.native.cluster"
local one_group = require "dpwb.mixture.one_group"
local panels = require "dpwb.cluster.panels"
local search = require "dpwb.mixture.search"
local text = require "dpwb.text"
local vote = require "dpwb.cluster.vote"

local answer = {}

---@class dpwb.Answer
---@field model dpwb.GroupModel
---@field panel dpwb.Panel that of its fit
---@field choice? dpwb.Choice unless the sample is one group
---@field sampled_groups integer those that the sample showed; the others are rare

---If a few models with a background clearly beat every cell without, all the panels get one.
---@param study dpwb.ClusterStudy
---@return dpwb.Poll
function answer.poll(study)
  if study.poll then return study.poll end
  local found = panels.run(study, { groups = panels.range(study) })
  local scattered = panels.try_background(study)
  if scattered and vote.is_far_ahead(scattered, found) then
    found = panels.run(study, { groups = panels.range(study), noise = true })
  end
  study.poll = vote.open(study, found)
  return study.poll
end

---@param poll dpwb.Poll
---@return boolean
local function has_background(poll)
  return poll.panels[1].data.blocks.background ~= nil
end

---@param study dpwb.ClusterStudy
---@param rows integer[] of the sample
---@return dpwb.Sample
local function part_of_sample(study, rows)
  local sample = study.sample
  local part = { rows = {}, weights = sample.weights and {}, is_all = sample.is_all }
  for k, row in ipairs(lists.distinct(rows)) do
    part.rows[k] = sample.rows[row]
    if part.weights then part.weights[k] = sample.weights[row] end
  end
  return part
end

---A background is no group, so the rows outside it must pass the test by themselves.
---@param study dpwb.ClusterStudy
---@return boolean
local function has_groups(study)
  study.test = one_group.test(study.data, study.sample, study.options.seed)
  if study.test.has_groups and has_background(answer.poll(study)) then
    local members = part_of_sample(study, study.poll.rows)
    study.test = one_group.test(study.data, members, study.options.seed)
  end
  return study.test.has_groups
end

---@param study dpwb.ClusterStudy
---@return dpwb.Cell
---@return dpwb.Panel
local function single_group(study)
  local noise = study.poll and has_background(study.poll) and not study.test.has_groups
  local cell, panel = panels.winner(panels.run(study, { groups = { 1 }, noise = noise }))
  if not cell then fail("not even one group can be fitted: %s", panel.cells[1].reason) end
  return cell, --[[@as dpwb.Cell]]
    panel
end

---@param fit dpwb.Fit
---@return dpwb.Fit
local function unbent(fit)
  local state = fit._state
  local found = { cells = { state.cell }, data = state.data, estimates = { [state.cell] = state } }
  return assert(search.best(panels.unbent(found)))
end

---@param study dpwb.ClusterStudy
---@param choice dpwb.Choice?
---@param most_rare number
---@return dpwb.Answer
local function build(study, choice, most_rare)
  local cell, panel
  if choice then
    cell, panel = choice.voter.cell, choice.voter.panel
  else
    cell, panel = single_group(study)
  end
  local fit = Fit.new(cell, panel.estimates[cell], panel.data)
  local group_of = choice and vote.groups_of(study.poll, choice.voter, choice.steps) or { 1 }
  local draft = { fit = fit, group_of = group_of, limits = study.limits, rare = 0 }
  local is_whole = #study.frame == study.data.rows and not study.data.weights
  local is_plain = not choice or choice.voter == study.poll.plain_winner -- and so worth polishing
  local carried = (is_plain or not is_whole) and all_rows.carry(study, fit, study.limits)
  draft.fit = carried or fit
  if carried and not study.sample.is_all then draft = all_rows.add_rare(study, draft, most_rare) end
  local own =
    { fit = unbent(draft.fit), limits = draft.limits, steps = study.steps, inputs = study.inputs }
  own.fit._state.given = study.given
  own.group_of, own.groups = model.renumber(draft.fit, draft.group_of)
  own.has_outliers = background.is_in(fit._state)
    or lists.position(group_of, 0) ~= nil
    or select(2, native.within(study.data, own.limits))
  return { model = own, panel = panel, choice = choice, sampled_groups = own.groups - draft.rare }
end

---@param study dpwb.ClusterStudy
---@param groups integer
---@param base dpwb.Choice?
---@return dpwb.Choice?
local function choice_of(study, groups, base)
  if groups == 1 and not base then return nil end
  local choice = vote.cut(answer.poll(study), groups, base)
  if not choice then
    local count = text.count(groups, "group")
    fail(
      "no model has a proper fit of these rows with %s%s",
      count,
      study.options.groups and "" or "; `groups` searches for a given number"
    )
  end
  return choice
end

---The answer with just so many groups. Rare groups are the first to go, and stay in a finer one.
---@param study dpwb.ClusterStudy
---@param groups integer
---@param free dpwb.Answer the one with any number
---@return dpwb.Answer
function answer.cut(study, groups, free)
  if groups == free.model.groups then return free end
  local rare = math.max(math.min(groups, free.model.groups) - free.sampled_groups, 0)
  local found = build(study, choice_of(study, groups - rare, free.choice), rare)
  if found.model.groups == groups then return found end
  return build(study, choice_of(study, groups, free.choice), 0)
end

---@param groups integer
---@param allowed integer[]
---@return integer the fewer, of two that are as near
local function nearest(groups, allowed)
  local best
  for _, count in ipairs(lists.sorted(allowed)) do
    if not best or math.abs(count - groups) < math.abs(best - groups) then best = count end
  end
  return best
end

---docs/methods.md: Finding the groups.
---@param study dpwb.ClusterStudy
---@return dpwb.Answer
function answer.find(study)
  local allowed = study.options.groups
  local is_one_allowed = not allowed or lists.position(allowed, 1)
  local choice = (has_groups(study) or not is_one_allowed) and vote.choose(answer.poll(study))
    or nil
  local free = build(study, choice, math.huge)
  return allowed and answer.cut(study, nearest(free.model.groups, allowed), free) or free
end

return answer
