-- The vote: which cell, with which of its components joined, is nearest to what the cells agree on.
local lists = require "dpwb.lists"
local native = require "dpwb.native.cluster"
local panels = require "dpwb.cluster.panels"
local prediction = require "dpwb.native.prediction"
local rows = require "dpwb.native.rows"
local sequence = require "dpwb.native.sequence"
local wild = require "dpwb.cluster.wild"

local vote = {}

-- A cell weighs exp(BIC / temperature). A wrong model's error in BIC grows with the number of values,
-- and so does the temperature. It stays below part of what the groups gain, or weak groups would
-- make all votes equal; and a difference in BIC under 10 is never firm.
local PER_VALUE, PER_GAIN, LEAST_TEMPERATURE = 0.2, 0.5, 10

-- The lightest cells, which together have the rest, are not heard.
local HEARD = 0.99

-- The answer comes from one of so many cells, evenly spaced over this much of the weight.
local STARTS, START_REACH = 24, 0.9

-- BIC's winner stands if each of its groups gains this many times its charge, after paying that.
-- Real data was mostly under 1.2, and large Gaussian mixtures over 2.8.
local SHARP_ELBOW = 2

-- It also stands if, with so many rows for each parameter, any more groups lose this much of a charge.
-- That held in 2 of 61 real data sets.
local SHARP_FALL, AMPLE_ROWS = 0.5, 5

-- Rows with fractional weights are repeated in proportion, to about this many.
local WEIGHTED_ROWS = 5000

---@class dpwb.Voter: dpwb.Partition
---@field cell dpwb.Cell
---@field panel dpwb.Panel
---@field is_full boolean whether each component has a row
---@field sizes dpwb.Sequence of the components
---@field path? dpwb.MergePath

---@class dpwb.Poll
---@field panels dpwb.Panel[]
---@field rows integer[] of the sample, that are voted on
---@field indices dpwb.Sequence the same, native
---@field most_stray integer a group of no more rows is outliers
---@field voters dpwb.Voter[] by falling weight
---@field heard dpwb.Voter[] the first of those
---@field plain_winner? dpwb.Voter BIC's, if the data is plainly a Gaussian mixture

---A voter's components, after so many steps of its path.
---@class dpwb.Choice
---@field voter dpwb.Voter
---@field steps integer
---@field groups integer not counting those that are a few outliers

---@param panel dpwb.Panel
---@param wanted table
---@param cell dpwb.Cell
---@return table
local function assign(panel, cell, wanted)
  return prediction.assign(panel.data, panel.estimates[cell].mixture, wanted)
end

---@param panel dpwb.Panel
---@param values integer in the table
---@return dpwb.Voter[] with weights that sum to 1
local function weigh(panel, values)
  local voters, single, best, total = {}, -math.huge, -math.huge, 0
  for _, cell in ipairs(panel.cells) do
    if cell.bic and cell.groups == 1 then single = math.max(single, cell.bic) end
    if cell.bic and cell.groups > 1 then
      best = math.max(best, cell.bic)
      table.insert(voters, { cell = cell, panel = panel, groups = cell.groups })
    end
  end
  local gain = math.max(best - single, 0)
  local temperature = math.min(PER_VALUE * values, PER_GAIN * gain + LEAST_TEMPERATURE)
  for _, voter in ipairs(voters) do
    voter.weight = math.exp((voter.cell.bic - best) / temperature)
    total = total + voter.weight
  end
  for _, voter in ipairs(voters) do
    voter.weight = voter.weight / total
  end
  return voters
end

---Each panel counts equally.
---@param found dpwb.Panel[]
---@return dpwb.Voter[]
local function rank_voters(found)
  local voters, position, total = {}, {}, 0
  for _, panel in ipairs(found) do
    lists.extend(voters, weigh(panel, panel.data.rows * #panel.data.order))
  end
  for k, voter in ipairs(voters) do
    position[voter], total = k, total + voter.weight
  end
  table.sort(voters, function(a, b)
    return a.weight > b.weight or a.weight == b.weight and position[a] < position[b]
  end)
  for _, voter in ipairs(voters) do
    voter.weight = voter.weight / total
  end
  return voters
end

---@param poll dpwb.Poll
---@param voter dpwb.Voter
---@return dpwb.Voter
local function with_labels(poll, voter)
  if voter.labels then return voter end
  local found = assign(voter.panel, voter.cell, { nearest = true, sizes = true })
  voter.labels = rows.take(found.nearest, poll.indices)
  voter.sizes = found.sizes
  voter.is_full = math.min(table.unpack(found.sizes, 1, voter.groups)) > 0
  return voter
end

---The rows of the sample that BIC's winner does not call outliers.
---@param study dpwb.ClusterStudy
---@param found dpwb.Panel[]
---@return integer[]
local function voted_rows(study, found)
  local winner, panel = panels.winner(found)
  local weights, voted = study.sample.weights, {}
  if not winner then return voted end
  for row, label in ipairs(assign(panel, winner, { labels = true }).labels) do
    local copies = weights
      and math.ceil(WEIGHTED_ROWS * weights[row] / panel.estimates[winner].count)
    if label <= winner.groups then
      for _ = 1, copies or 1 do
        table.insert(voted, row)
      end
    end
  end
  return voted
end

---What BIC charges a cell for each of its groups.
---@param cell dpwb.Cell
---@param panel dpwb.Panel
---@return number
local function charge(cell, panel)
  return cell.parameter_count / cell.groups * math.log(panel.estimates[cell].count)
end

---Whether a panel's winner gains as much as a clear group would on the winner of the others.
---@param panel dpwb.Panel
---@param others dpwb.Panel[]
---@return boolean
function vote.is_far_ahead(panel, others)
  local own, rival = panels.winner { panel }, panels.winner(others)
  return own ~= nil and rival ~= nil and own.bic - rival.bic > SHARP_ELBOW * charge(own, panel)
end

---Whether BIC rises sharply up to the winner, and has been seen to fall after it.
---@param found dpwb.Panel[]
---@param winner dpwb.Cell
---@param home dpwb.Panel
---@return boolean
local function is_sharp_elbow(found, winner, home)
  local gain, has_more = SHARP_ELBOW * charge(winner, home), false
  for _, panel in ipairs(found) do
    for _, cell in ipairs(panel.cells) do
      local fewer = winner.groups - cell.groups
      if cell.bic and fewer > 0 and winner.bic - cell.bic <= fewer * gain then return false end
      has_more = has_more
        or panel == home and cell.bic ~= nil and cell.model == winner.model and fewer < 0
    end
  end
  return has_more
end

---Whether more groups gain only what chance gives, in all of a panel's models. On real data they go
---on gaining, and on few rows they cannot be fitted.
---@param winner dpwb.Cell
---@param home dpwb.Panel
---@return boolean
local function is_sharp_peak(winner, home)
  local fall = SHARP_FALL * charge(winner, home)
  local is_ample = home.estimates[winner].count >= AMPLE_ROWS * winner.parameter_count
  if not is_ample or winner.groups >= panels.MOST_GROUPS then return false end
  for _, cell in ipairs(home.cells) do
    if cell.bic and cell.groups > winner.groups and winner.bic - cell.bic < fall then
      return false
    end
  end
  return true
end

---Latent classes are one model, whose cells have too little variety to outvote BIC.
---@param poll dpwb.Poll
---@return dpwb.Voter?
local function plain_winner(poll)
  local winner, home = panels.winner(poll.panels)
  if not winner or home.design.powers then return nil end
  local is_sharp = is_sharp_elbow(poll.panels, winner, home) or is_sharp_peak(winner, home)
  if winner.family ~= "lca" and not is_sharp then return nil end
  for _, voter in ipairs(poll.voters) do
    if voter.cell == winner and with_labels(poll, voter).is_full then return voter end
  end
end

---docs/methods.md: The vote.
---@param study dpwb.ClusterStudy
---@param found dpwb.Panel[]
---@return dpwb.Poll
function vote.open(study, found)
  local poll = { panels = found, voters = rank_voters(found), rows = voted_rows(study, found) }
  poll.indices, poll.heard = sequence.numbers(poll.rows), {}
  poll.most_stray = study.sample.is_all and wild.most(#study.frame) or 0
  local reached = 0
  for _, voter in ipairs(poll.voters) do
    if reached >= HEARD then break end
    table.insert(poll.heard, with_labels(poll, voter))
    reached = reached + voter.weight
  end
  poll.plain_winner = plain_winner(poll)
  return poll
end

---@param poll dpwb.Poll
---@param starts dpwb.Voter[]
local function follow_paths(poll, starts)
  local new = {}
  for _, start in ipairs(starts) do
    if not start.path then table.insert(new, start) end
  end
  if not new[1] then return end
  for k, path in ipairs(native.merge(poll.heard, new)) do
    new[k].path = path
  end
end

---@param choice dpwb.Choice
---@return number
local function loss_of(choice)
  return assert(choice.voter.path).losses[choice.steps + 1]
end

---For each component, a number that it has in common with the others of its group; 0 for outliers.
---@param poll dpwb.Poll
---@param voter dpwb.Voter
---@param steps integer
---@return integer[]
function vote.groups_of(poll, voter, steps)
  local path = assert(voter.path)
  local group_of, sizes = lists.up_to(voter.groups), lists.copy(voter.sizes)
  for step = 1, steps do
    local from, to = path.from[step], path.to[step]
    sizes[to] = sizes[to] + sizes[from]
    for component, group in ipairs(group_of) do
      if group == from then group_of[component] = to end
    end
  end
  for component, group in ipairs(group_of) do
    if sizes[group] <= poll.most_stray then group_of[component] = 0 end
  end
  return group_of
end

---@param poll dpwb.Poll
---@param voter dpwb.Voter
---@param steps integer
---@return dpwb.Choice
local function choice_at(poll, voter, steps)
  local groups = lists.distinct(lists.extend({ 0 }, vote.groups_of(poll, voter, steps)))
  return { voter = voter, steps = steps, groups = #groups - 1 }
end

---@param poll dpwb.Poll
---@param starts dpwb.Voter[]
---@param choose fun(start: dpwb.Voter): dpwb.Choice?
---@return dpwb.Choice?
local function least_loss(poll, starts, choose)
  local best
  follow_paths(poll, starts)
  for _, start in ipairs(starts) do
    local choice = choose(start)
    if choice and (not best or loss_of(choice) < loss_of(best)) then best = choice end
  end
  return best
end

---Joining goes on while the loss falls. That there are two groups is the test's finding.
---@param poll dpwb.Poll
---@param start dpwb.Voter
---@return dpwb.Choice?
local function join_while_it_pays(poll, start)
  local choice = choice_at(poll, start, 0)
  for steps = 1, start.groups - 1 do
    local joined = choice_at(poll, start, steps)
    if joined.groups < 2 or loss_of(joined) >= loss_of(choice) then break end
    choice = joined
  end
  return choice.groups >= 2 and choice or nil
end

---The first point of a path, from a step on, with so many groups.
---@param poll dpwb.Poll
---@param start dpwb.Voter
---@param first integer
---@param groups integer
---@return dpwb.Choice?
local function join_down_to(poll, start, first, groups)
  for steps = first, start.groups - 1 do
    local choice = choice_at(poll, start, steps)
    if choice.groups == groups then return choice end
  end
end

---The answer; nil if no cell has two groups.
---@param poll dpwb.Poll
---@return dpwb.Choice?
function vote.choose(poll)
  local winner = poll.plain_winner
  if winner then
    follow_paths(poll, { winner })
    return choice_at(poll, winner, 0)
  end
  local starts, reached, mark = {}, 0, 0
  for _, voter in ipairs(poll.heard) do
    reached = reached + voter.weight
    if mark < STARTS and reached > START_REACH * mark / STARTS and voter.is_full then
      table.insert(starts, voter)
      mark = math.ceil(reached / START_REACH * STARTS)
    end
  end
  return least_loss(poll, starts, function(start)
    return join_while_it_pays(poll, start)
  end)
end

---The best answer with so many groups. One that is coarser than `base` only joins its groups.
---@param poll dpwb.Poll
---@param groups integer
---@param base dpwb.Choice?
---@return dpwb.Choice?
function vote.cut(poll, groups, base)
  if base and groups <= base.groups then
    return join_down_to(poll, base.voter, base.steps, groups)
  end
  local starts = {}
  for _, voter in ipairs(poll.voters) do
    if #starts == STARTS then break end
    if voter.groups >= groups and with_labels(poll, voter).is_full then
      table.insert(starts, voter)
    end
  end
  return least_loss(poll, starts, function(start)
    return join_down_to(poll, start, 0, groups)
  end)
end

return vote
