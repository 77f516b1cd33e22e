-- How sure an answer is of each row and each group, allowing for doubt about the model.
local column = require "dpwb.native.column"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local model = require "dpwb.cluster.model"
local native = require "dpwb.native.cluster"
local rows = require "dpwb.native.rows"
local sequence = require "dpwb.native.sequence"

local certainty = {}

---The groups' mean posterior, over their own rows. It is all that can be said of a rare group.
---@param posterior dpwb.Sequence
---@param groups integer
---@return number[]
local function mean_posteriors(posterior, groups)
  local means, columns = {}, column.of_matrix(posterior)
  for g = 1, groups do
    means[g] = input.column_moments(columns[g], columns[g]).mean
  end
  return means
end

---@param found dpwb.Answer
---@return table<integer, true> the groups that the vote has seen
local function voted_groups(found)
  local is_voted = {}
  if not found.choice then return is_voted end
  for component = 1, found.choice.voter.groups do
    is_voted[found.model.group_of[component]] = true
  end
  return is_voted
end

---For the voted rows: each one's label, and the lesser of its posterior and its share of the vote.
---@param study dpwb.ClusterStudy
---@param found dpwb.Answer
---@return dpwb.Sequence labels
---@return number[] support
local function support_in_sample(study, found)
  local poll, groups = assert(study.poll), found.model.groups
  local assigned = model.assign(found.model, study.frame)
  local labels, support = rows.take(assigned.labels, poll.indices), {}
  local is_plain = assert(found.choice).voter == poll.plain_winner
  local shares = not is_plain
    and native.support(poll.heard, { labels = labels, groups = groups + 1 })
  local posteriors = column.of_matrix(assigned.posterior)
  for k, row in ipairs(poll.rows) do
    local own = labels[k] <= groups and posteriors[labels[k]][row]
    support[k] = own and math.min(own, shares and shares[k] or 1) or 0 / 0
  end
  return labels, support
end

---@param study dpwb.ClusterStudy
---@param support number[] of the voted rows
---@return dpwb.Sequence
local function spread_over_rows(study, support)
  local all = lists.filled(study.data.rows, 0 / 0)
  for k, row in ipairs(study.poll.rows) do
    all[study.sample.rows[row]] = support[k]
  end
  return sequence.numbers(all)
end

---docs/methods.md: The vote.
---@param study dpwb.ClusterStudy
---@param found dpwb.Answer
---@param posterior dpwb.Sequence of all the rows
---@return number[] firmness
---@return dpwb.Sequence? support
function certainty.of(study, found, posterior)
  local firmness = mean_posteriors(posterior, found.model.groups)
  if not found.choice then return firmness end
  local labels, support = support_in_sample(study, found)
  local is_voted, counts = voted_groups(found), {}
  for k, group in ipairs(labels) do
    if is_voted[group] then
      counts[group] = (counts[group] or 0) + 1
      firmness[group] = firmness[group] + (support[k] - firmness[group]) / counts[group]
    end
  end
  return firmness, study.sample.is_all and spread_over_rows(study, support) or nil
end

return certainty
