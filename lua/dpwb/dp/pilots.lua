-- Chooses the powers of the columns and the prior's kappa, which sets the price of a cluster. No
-- one price suits all data, and the evidence favours a low one that buys a cluster for every flaw of
-- the model. So short chains try several, and the one that agrees best with the others wins.
local bending = require "dpwb.dp.bending"
local blocked = require "dpwb.dp.blocked"
local lists = require "dpwb.lists"
local metrics = require "dpwb.metrics"
local one_group = require "dpwb.mixture.one_group"
local sampling = require "dpwb.data.sampling"
local sequence = require "dpwb.native.sequence"
local session = require "dpwb.native.session"

local pilots = {}

---Has the blocked sampler run on the data as it is, or transformed.
---@alias dpwb.dp.Call fun(rows: dpwb.dp.Bent, request: table): table

---@class dpwb.dp.Pilot
---@field rows dpwb.dp.Bent
---@field kappa number
---@field labels dpwb.Sequence
---@field count integer of its clusters
---@field log_density number
---@field votes integer

---The pilots on one set of powers, by rising kappa. The merit is their mean log density, less the
---price of the powers.
---@alias dpwb.dp.Ladder {[integer]: dpwb.dp.Pilot, widths: dpwb.Sequence, merit: number}

local SWEEPS, PROPOSALS = 400, 4
local FACTOR_SWEEPS = 20 -- which come after the search for the clusters

-- At the highest kappa, clusters are still expected about 2 deviations from the centre in each
-- column. It falls past so many rows, since more rows show more flaws. All were chosen on labelled
-- data.
local HIGHEST_KAPPA, FEW_ROWS, DECAY = 0.3, 85, 2.5
local RUNGS, RUNG_RATIO = 4, 4

-- Transformed clusters are harder to read, so powers must raise the log density by more than two
-- short chains differ, and by a clear amount for each cell.
local LEAST_GAIN, LEAST_GAIN_PER_CELL = 10, 0.05

local HOPELESS_PER_CELL = 0.1 -- powers whose merit is so far behind have no vote
local BEST_VOTES = 2 -- of a pilot on the best powers, so that the two other sets cannot outvote them
local LEAST_MINORITY = 0.1 -- of the rows: fewer outside the largest cluster are strays
local SAME_PARTITION = 0.02 -- a variation of information that a few doubtful rows make

-- Doubtful rows blur a fine partition more, so a coarse one would win every even vote. Clusters of a
-- few rows hardly change a distance, so they would come free.
local ENTROPY_CREDIT, CLUSTER_CHARGE = 0.2, 0.03

-- Noise seldom splits at a kappa up to the square of the rows over so many, or up to this.
local SAFE_ROWS, HIGHEST_SAFE_KAPPA = 200, 0.1

local DOUBTING_KAPPA = 0.001 -- the most that data without groups takes
local MOST_REACHED = 1 -- of the test's 39 samples of one population, which halves its level to 5%

---Many rows leave little to the prior, and take one rung. Diagonal covariances, and factors on wide
---data, keep the kappa that suits their columns.
---@param rows integer
---@param columns integer
---@param request table
---@return dpwb.Sequence?
local function kappas_for(rows, columns, request)
  if request.covariance == "diagonal" or request.rank and blocked.is_wide(rows, columns) then
    return nil
  end
  local highest = HIGHEST_KAPPA * math.min(1, FEW_ROWS / math.min(rows, sampling.MOST_ROWS)) ^ DECAY
  local kappas = {}
  for rung = rows > sampling.MOST_ROWS and 0 or RUNGS - 1, 0, -1 do
    table.insert(kappas, highest / RUNG_RATIO ^ rung)
  end
  return sequence.numbers(kappas)
end

---@param rows dpwb.dp.Bent
---@param request table
---@param run dpwb.dp.Call
---@return dpwb.dp.Ladder
local function run_ladder(rows, request, run)
  local short = lists.copy_fields(request)
  short.sweeps = math.min(request.rank and FACTOR_SWEEPS or SWEEPS, request.sweeps // 3 + 1)
  short.burn_in, short.proposals = short.sweeps // 2, PROPOSALS
  short.kappas = kappas_for(rows.rows, #rows.names, request)
  local ladder = run(rows, short)
  ladder.merit = rows.curves and -LEAST_GAIN - LEAST_GAIN_PER_CELL * rows.rows * #rows.names or 0
  for _, pilot in ipairs(ladder) do
    pilot.rows, pilot.count = rows, #lists.distinct(pilot.labels)
    ladder.merit = ladder.merit + pilot.log_density / #ladder
  end
  return ladder
end

---On the data as it is, on logarithms, and on the powers that suit the better one's clusters.
---@param data dpwb.Training
---@param request table
---@param run dpwb.dp.Call
---@return dpwb.dp.Ladder[] by falling merit
local function run_ladders(data, request, run)
  local ladders = { run_ladder(data, request, run) }
  local function add(curves)
    if not next(curves) then return end
    table.insert(ladders, run_ladder(bending.apply(data, curves), request, run))
    table.sort(ladders, function(a, b)
      return a.merit > b.merit
    end)
  end
  local lines = request.transform == "none" and {} or bending.lines(data, ladders[1].widths)
  add(bending.logarithms(lines))
  local best = ladders[1]
  add(bending.each_own(data, lines, best[(#best + 1) // 2].labels))
  return ladders
end

---The fraction of the rows outside the largest cluster.
---@param pilot dpwb.dp.Pilot
---@return number
local function minority(pilot)
  local sizes, largest = {}, 0
  for _, label in ipairs(pilot.labels) do
    sizes[label] = (sizes[label] or 0) + 1
    largest = math.max(largest, sizes[label])
  end
  return 1 - largest / #pilot.labels
end

---Those that found groups, in the order of preference.
---@param data dpwb.Training
---@param ladders dpwb.dp.Ladder[]
---@return dpwb.dp.Pilot[]
local function voters_of(data, ladders)
  local voters, least = {}, ladders[1].merit - HOPELESS_PER_CELL * data.rows * #data.names
  for _, ladder in ipairs(ladders) do
    for _, pilot in ipairs(ladder.merit >= least and ladder or {}) do
      pilot.votes = ladder == ladders[1] and BEST_VOTES or 1
      if minority(pilot) >= LEAST_MINORITY then table.insert(voters, pilot) end
    end
  end
  return voters
end

---Of equals it takes the first. docs/dirichlet-methods.md: The pilots.
---@param voters dpwb.dp.Pilot[]
---@return dpwb.dp.Pilot
local function most_central(voters)
  local distances, whole = {}, lists.filled(#voters[1].labels, 1)
  for a, voter in ipairs(voters) do
    local sum, votes = 0, 0
    for _, other in ipairs(voters) do
      sum, votes = sum + other.votes * metrics.vi(voter.labels, other.labels), votes + other.votes
    end
    local entropy = metrics.vi(voter.labels, whole)
    distances[a] = sum / votes - ENTROPY_CREDIT * entropy + CLUSTER_CHARGE * voter.count
  end
  local enough, first = math.min(table.unpack(distances)) + SAME_PARTITION, 1
  while distances[first] > enough do
    first = first + 1
  end
  return voters[first]
end

---The middle of the kappas that give the winner's count of clusters, which changes past either end.
---@param winner dpwb.dp.Pilot
---@param voters dpwb.dp.Pilot[]
---@return number
local function steadiest_kappa(winner, voters)
  local kappas = {}
  for _, voter in ipairs(voters) do
    if voter.rows == winner.rows and voter.count == winner.count then
      table.insert(kappas, voter.kappa)
    end
  end
  return kappas[(#kappas + 1) // 2]
end

---Cheap clusters also split noise, so if the dear ones find no groups, the test for one group decides.
---@param data dpwb.Training
---@param ladder dpwb.dp.Ladder
---@param seed integer
---@return boolean
local function has_groups(data, ladder, seed)
  local safe = math.min((data.rows / SAFE_ROWS) ^ 2, HIGHEST_SAFE_KAPPA)
  for _, pilot in ipairs(ladder) do
    if pilot.kappa <= safe and minority(pilot) >= LEAST_MINORITY then return true end
  end
  local test = one_group.test(data, sampling.draw(data.rows, nil, seed), seed)
  return test.has_groups and test.reached <= MOST_REACHED
end

---docs/dirichlet-methods.md: The pilots.
---@param data dpwb.Training
---@param request table
---@param run dpwb.dp.Call
---@return {rows: dpwb.dp.Bent, kappa: number, labels?: dpwb.Sequence} with labels if it won a vote
function pilots.choose(data, request, run)
  local ladders = run_ladders(data, request, run)
  local best = ladders[1]
  local voters = #best > 1 and voters_of(data, ladders) or {}
  if voters[1] and has_groups(data, best, request.seed or session.seed()) then
    local winner = most_central(voters)
    return { rows = winner.rows, kappa = steadiest_kappa(winner, voters), labels = winner.labels }
  end
  return { rows = best[1].rows, kappa = math.min(best[1].kappa, #best > 1 and DOUBTING_KAPPA or 1) }
end

return pilots
