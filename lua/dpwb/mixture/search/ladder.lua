-- Takes a search past its most groups, where the data asks for that.
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local search = require "dpwb.mixture.search"
local shared = require "dpwb.mixture.options"

local ladder = {}

-- With many more groups than were tried, BIC may peak anywhere in the upper part of the range.
ladder.FEWEST_TO_CLIMB = 6

-- Each rung has about a quarter more groups. All of a flight are fitted, since BIC has plateaus.
local FIRST_RUNGS = { 11, 13, 16, 20, 26, 33, 42, 54 }
local RISE, FURTHER_RUNGS = 1.28, 3
local ROWS_PER_GROUP = 10

-- Between two rungs the best number is settled, so the search is at least this thorough.
local FILLING_STARTS = 3

-- With too few groups a free model wins by covering several with each component. These cannot.
local PLAIN = { mclust = { "EEI", "EEE" }, teigen = { "CICC", "CCCC" }, pgmm = { "CCU" } }

---@param found dpwb.Search
---@return dpwb.Cell?
local function winner_of(found)
  return criteria.rank(found.cells, "bic")[1]
end

---Adds cells to a search. One that it has already is replaced if the new one is better.
---@param found dpwb.Search
---@param more dpwb.Search
local function absorb(found, more)
  local positions = {}
  for k, cell in ipairs(found.cells) do
    positions[cells.title(cell)] = k
  end
  for _, cell in ipairs(more.cells) do
    local position = positions[cells.title(cell)] or #found.cells + 1
    local earlier = found.cells[position]
    if not earlier or (cell.bic or -math.huge) > (earlier.bic or -math.huge) then
      found.cells[position], found.estimates[cell] = cell, more.estimates[cell]
    end
  end
end

---@param found dpwb.Search
---@param chosen dpwb.Model[]
---@param groups integer[]
---@param starts integer
local function extend(found, chosen, groups, starts)
  local factors = assert(winner_of(found)).factors
  local changes = { groups = groups, factors = factors and { factors } or false, starts = starts }
  changes.on_iteration = false
  absorb(found, search.run(nil, found.data, chosen, shared.with(found.options, changes)))
end

---The winner's model, and the plain ones of its family that the search had.
---@param found dpwb.Search
---@return dpwb.Model[]
local function climbers(found)
  local winner = assert(winner_of(found))
  local chosen = { cells.model(winner) }
  for _, cell in ipairs(found.cells) do
    if cell.family == winner.family and lists.position(PLAIN[cell.family] or {}, cell.model) then
      table.insert(chosen, models.get(cell.family, cell.model))
    end
  end
  return lists.distinct(chosen)
end

---@param after integer
---@return integer[]
local function further_rungs(after)
  local rungs = {}
  for k = 1, FURTHER_RUNGS do
    rungs[k] = math.floor(after * RISE ^ k)
  end
  return rungs
end

---@param found dpwb.Search
---@param rungs integer[]
---@param most number groups
local function climb(found, rungs, most)
  local within = {}
  for _, groups in ipairs(rungs) do
    if groups <= most then table.insert(within, groups) end
  end
  if not within[1] then return end
  extend(found, climbers(found), within, 1)
  local top = rungs[#rungs]
  if assert(winner_of(found)).groups == top then climb(found, further_rungs(top), most) end
end

---Every number of groups from the rung below the winner to the one above.
---@param found dpwb.Search
---@param groups integer
---@return integer[]
local function between_rungs(found, groups)
  local below, above, range = 1, nil, {}
  for _, cell in ipairs(found.cells) do
    if cell.groups < groups then below = math.max(below, cell.groups) end
    if cell.groups > groups then above = math.min(above or cell.groups, cell.groups) end
  end
  for count = below, math.min(above or groups + 2, shared.MOST_GROUPS) do
    table.insert(range, count)
  end
  return range
end

---Adds the cells to the search. docs/methods.md: Past nine groups.
---@param found dpwb.Search
function ladder.climb(found)
  local winner = winner_of(found)
  if not winner or winner.groups < ladder.FEWEST_TO_CLIMB then return end
  local rows = math.min(found.estimates[winner].count, found.data.rows)
  climb(found, FIRST_RUNGS, math.min(rows / ROWS_PER_GROUP, shared.MOST_GROUPS))
  winner = assert(winner_of(found))
  if winner.groups < FIRST_RUNGS[1] then return end
  local starts = math.max(found.options.starts, FILLING_STARTS)
  extend(found, { cells.model(winner) }, between_rungs(found, winner.groups), starts)
end

return ladder
