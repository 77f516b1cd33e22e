-- The stepwise search of Raftery and Dean (2006).
--
-- A full search of every candidate would cost a grid each. So a step first runs each candidate from
-- the partitions in hand, and gives fresh starts only to the leaders.
local Subset = require "dpwb.mixture.selection.subset"
local lists = require "dpwb.lists"
local progress = require "dpwb.progress"
local shared = require "dpwb.mixture.options"

local stepwise = {}

-- Structure may show only in several columns together, so a forward search takes two on trust.
local TRUSTED_COLUMNS = 2
-- Fresh starts seldom lift a move's gain by more than this.
local REACH = 20

local OPPOSITE = { add = "remove", remove = "add" }

---@class dpwb.Walk
---@field frame dpwb.Frame
---@field options table
---@field glance table the options for a first look at a move
---@field rough table and for the search of a leading move
---@field regressions dpwb.Regressions
---@field order integer[] the columns, as they are proposed
---@field current dpwb.Subset?
---@field path dpwb.Subset[]
---@field visited table<string, dpwb.Subset>
---@field made table<string, boolean> moves, none of which is made twice, so that the walk ends
---@field steps dpwb.Step[]

---@class dpwb.Step
---@field action "add"|"remove"
---@field column integer
---@field gain number
---@field decision "taken"|"forced"|"refused"
---@field cell dpwb.Cell?

---@class dpwb.Move
---@field column integer
---@field subset dpwb.Subset where it leads
---@field offset number what the regression adds to the gain
---@field needed number the gain to exceed

---@param columns integer[]
---@return string
local function key_of(columns)
  return table.concat(lists.sorted(columns), " ")
end

---The columns with this one added, or removed if it is there.
---@param columns integer[]
---@param column integer
---@return integer[]
local function toggled(columns, column)
  local others = {}
  for _, own in ipairs(columns) do
    if own ~= column then table.insert(others, own) end
  end
  if #others == #columns then table.insert(others, column) end
  return others
end

---@param walk dpwb.Walk
---@param subset dpwb.Subset
local function search_afresh(walk, subset)
  if not subset.is_searched then subset:search(walk.rough) end
  subset.is_searched = true
end

---@param walk dpwb.Walk
---@param move dpwb.Move
---@return number
local function gain_of(walk, move)
  if not move.subset.best then return -math.huge end
  return move.subset.score - (walk.current and walk.current.score or 0) + move.offset
end

---A first look at adding or removing a column; nil if that is not this step's action.
---@param walk dpwb.Walk
---@param action "add"|"remove"
---@param column integer
---@return dpwb.Move?
local function propose(walk, action, column)
  local held = walk.current and walk.current.columns or {}
  local columns, is_adding = toggled(held, column), action == "add"
  if (#columns > #held) ~= is_adding or #columns == 0 then return nil end
  local bic, is_exact = walk.regressions:bic(column, is_adding and held or columns)
  if is_exact and is_adding then return nil end
  local subset = walk.visited[key_of(columns)] or Subset.new(walk.frame, columns, walk.options)
  if walk.current then subset:borrow(walk.current, walk.glance) end
  if #columns == 1 and not subset.is_searched then subset:search(walk.glance) end
  local sign = is_adding and 1 or -1
  return {
    column = column,
    subset = subset,
    offset = -sign * bic,
    needed = sign * walk.options.threshold,
  }
end

---@param walk dpwb.Walk
---@param action "add"|"remove"
---@return dpwb.Move[] best first
local function proposals(walk, action)
  local moves, is_headlong = {}, walk.current and walk.options.search == "headlong"
  local bar <close> = progress(("selection step %d"):format(#walk.steps + 1), #walk.order)
  for _, column in ipairs(walk.order) do
    local move = propose(walk, action, column)
    table.insert(moves, move)
    if move and is_headlong and gain_of(walk, move) > move.needed then break end
    bar:step()
  end
  table.sort(moves, function(a, b)
    local first, second = gain_of(walk, a), gain_of(walk, b)
    return first > second or (first == second and a.column < b.column)
  end)
  return moves
end

---Searches the first few moves afresh, and then those within reach while none is good enough.
---@param walk dpwb.Walk
---@param moves dpwb.Move[]
---@param finalists integer
---@return dpwb.Move best
local function settle(walk, moves, finalists)
  local best = moves[1]
  for rank, move in ipairs(moves) do
    local is_within_reach = gain_of(walk, move) > move.needed - REACH
    local is_open = rank == 1 or gain_of(walk, best) <= best.needed
    if rank > math.max(finalists, 1) + 2 then break end
    if rank > finalists and not (is_within_reach and is_open) then break end
    search_afresh(walk, move.subset)
    -- A better partition may serve the present columns as well, and then it is no gain.
    if walk.current then walk.current:borrow(move.subset, walk.glance) end
    if gain_of(walk, move) > gain_of(walk, best) then best = move end
  end
  return best
end

---@param walk dpwb.Walk
---@param subset dpwb.Subset
local function arrive(walk, subset)
  walk.current, walk.visited[key_of(subset.columns)] = subset, subset
  table.insert(walk.path, subset)
end

---@param walk dpwb.Walk
---@param action "add"|"remove"
---@param finalists integer
---@param is_forced? boolean
---@return boolean has_moved
local function step(walk, action, finalists, is_forced)
  local moves = proposals(walk, action)
  if #moves == 0 then return false end
  for rank = 1, walk.current and 0 or #moves do
    walk.order[rank] = moves[rank].column
  end
  local move = settle(walk, moves, finalists)
  local gain, route = gain_of(walk, move), key_of(move.subset.columns) .. action .. move.column
  local decision = gain > move.needed and not walk.made[route] and "taken"
    or is_forced and move.subset.best and "forced"
    or "refused"
  table.insert(walk.steps, {
    action = action,
    column = move.column,
    gain = gain,
    decision = decision,
    cell = move.subset.best,
  })
  if decision == "refused" then return false end
  walk.made[route] = true
  arrive(walk, move.subset)
  return true
end

---@param frame dpwb.Frame
---@param regressions dpwb.Regressions
---@param options table
---@return dpwb.Subset[] path the sets that it stood on; none if no mixture could be fitted
---@return dpwb.Step[]
function stepwise.run(frame, regressions, options)
  local walk = { frame = frame, options = options, regressions = regressions }
  local tolerance = math.max(0.1, 5e-5 * regressions.count)
  walk.glance = shared.with(options, { starts = 1, tolerance = tolerance, max_iterations = 15 })
  walk.rough = shared.with(
    options,
    { starts = math.ceil(options.starts / 3), tolerance = tolerance, max_iterations = 50 }
  )
  walk.path, walk.visited, walk.made, walk.steps = {}, {}, {}, {}
  walk.order = lists.up_to(#frame:names())
  local finalists = options.search == "greedy" and math.ceil(options.starts / 5) or 1
  local ahead = options.direction == "forward" and "add" or "remove"
  if ahead == "remove" then
    arrive(walk, Subset.new(frame, lists.up_to(#walk.order), options))
    search_afresh(walk, walk.current)
    if not walk.current.best then return {}, walk.steps end
  end
  for _ = 1, ahead == "add" and TRUSTED_COLUMNS or 0 do
    if not step(walk, "add", finalists, true) then return walk.path, walk.steps end
  end
  local action, refusals = ahead, 0
  while refusals < 2 do
    refusals = step(walk, action, action == ahead and finalists or 0) and 0 or refusals + 1
    action = OPPOSITE[action]
  end
  return walk.path, walk.steps
end

return stepwise
