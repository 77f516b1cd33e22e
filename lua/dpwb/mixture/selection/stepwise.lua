-- The stepwise search of Raftery and Dean (2006).
--
-- A full search of every candidate would cost a grid each. So a step first runs each candidate from
-- the partitions in hand, and gives fresh starts only to the leaders. Among many columns most steps
-- are quick: they go by the gains of earlier steps, and have no fresh starts.
local Subset = require "dpwb.mixture.selection.subset"
local information = require "dpwb.mixture.information"
local lists = require "dpwb.lists"
local progress = require "dpwb.progress"
local shared = require "dpwb.mixture.options"

local stepwise = {}

-- Structure may show only in several columns together, so a forward search takes two on trust.
local TRUSTED_COLUMNS = 2
-- Latent classes need three columns to be identified.
local TRUSTED_WITH_CATEGORIES = 3
-- Fresh starts seldom lift a move's gain by more than this.
local REACH = 20
-- The moves within that reach that get fresh starts too, beyond the finalists.
local RUNNERS_UP = 2
-- The iterations of a first look at a move, and of the search of a leading one. They need only rank
-- the moves, since the chosen columns get a full search at the end.
local FIRST_LOOK_ITERATIONS, ROUGH_ITERATIONS = 15, 50
-- Their tolerance is small beside a parameter's cost in BIC, and grows with the log-likelihood.
local LEAST_TOLERANCE, TOLERANCE_PER_ROW = 0.1, 5e-5
-- The option `starts` sets the effort: so many of them give one rough start, and one finalist.
local STARTS_PER_ROUGH_START, STARTS_PER_FINALIST = 3, 5
-- Up to this many columns, one more may change the clusters altogether, and a search costs little.
local FEW_COLUMNS = 6
-- Beyond, there is a thorough step of each kind when their number has changed by this factor.
local RECHECK_FACTOR = 1.5

local OPPOSITE = { add = "remove", remove = "add" }

---@class dpwb.Walk
---@field candidates dpwb.Candidates
---@field options table
---@field first_look table the options for a first look at a move
---@field rough table and for the search of a leading move
---@field rivals dpwb.Rivals
---@field order integer[] the columns, as they are proposed
---@field current dpwb.Subset?
---@field path dpwb.Subset[]
---@field visited table<string, dpwb.Subset>
---@field made table<string, boolean> moves, none of which is made twice, so that the walk ends
---@field steps dpwb.Step[]
---@field margins table<"add"|"remove", number[]> by which each column's move last exceeded its need
---@field checked_sizes table<"add"|"remove", integer> of the set, at the last thorough step

---@class dpwb.Step
---@field action "add"|"remove"
---@field column integer
---@field gain number
---@field decision "taken"|"forced"|"refused"
---@field cell dpwb.Cell?

---@class dpwb.Move
---@field column integer
---@field subset dpwb.Subset where it leads
---@field offset number what the rival adds to the gain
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
  if subset.is_searched then return end
  if subset.best and #subset.columns > FEW_COLUMNS then
    subset:search_near_best(walk.rough)
  else
    subset:search(walk.rough)
  end
  subset.is_searched = true
end

---docs/methods.md: Variable selection.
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
  local bic, is_exact = 0, false
  if is_adding then
    bic, is_exact = walk.rivals:bic(column, walk.current)
  end
  if is_exact then return nil end
  local subset = walk.visited[key_of(columns)] or Subset.new(walk.candidates, columns)
  if walk.current then subset:start_from(walk.current, walk.first_look) end
  if #columns == 1 and not subset.is_searched then subset:search(walk.first_look) end
  if not is_adding and not subset.best then search_afresh(walk, subset) end
  if not is_adding and subset.best then bic = walk.rivals:bic(column, subset) end
  local sign = is_adding and 1 or -1
  return {
    column = column,
    subset = subset,
    offset = -sign * bic,
    needed = sign * walk.options.threshold,
  }
end

---The columns, by their last margins. One that has none comes first.
---@param walk dpwb.Walk
---@param margins number[]
---@return integer[]
local function by_promise(walk, margins)
  local columns = lists.copy(walk.order)
  table.sort(columns, function(a, b)
    local first, second = margins[a] or math.huge, margins[b] or math.huge
    return first > second or (first == second and a < b)
  end)
  return columns
end

---A quick step looks no further once no column's last margin promises a gain, or a better one.
---@param walk dpwb.Walk
---@param action "add"|"remove"
---@param is_quick boolean
---@return dpwb.Move[] best first
local function proposals(walk, action, is_quick)
  local moves, is_headlong = {}, walk.current and walk.options.search == "headlong"
  local margins, to_beat = walk.margins[action], 0
  local bar <close> = progress(("selection step %d"):format(#walk.steps + 1), #walk.order)
  for _, column in ipairs(is_quick and by_promise(walk, margins) or walk.order) do
    if is_quick and moves[1] and (margins[column] or math.huge) <= to_beat then break end
    local move = propose(walk, action, column)
    if move then
      table.insert(moves, move)
      margins[column] = gain_of(walk, move) - move.needed
      to_beat = math.max(to_beat, margins[column])
    end
    if is_headlong and to_beat > 0 then break end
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
local function best_move(walk, moves, finalists)
  local best = moves[1]
  for rank, move in ipairs(moves) do
    local is_within_reach = gain_of(walk, move) > move.needed - REACH
    local is_open = rank == 1 or gain_of(walk, best) <= best.needed
    if rank > math.max(finalists, 1) + RUNNERS_UP then break end
    if rank > finalists and not (is_within_reach and is_open) then break end
    search_afresh(walk, move.subset)
    -- A better partition may serve the present columns as well, and then it is no gain.
    if walk.current then walk.current:start_from(move.subset, walk.first_look) end
    if gain_of(walk, move) > gain_of(walk, best) then best = move end
  end
  return best
end

---@param walk dpwb.Walk
---@param subset dpwb.Subset
local function arrive(walk, subset)
  walk.current = subset
  walk.visited[key_of(subset.columns)] = subset
  table.insert(walk.path, subset)
end

---@param walk dpwb.Walk
---@param action "add"|"remove"
---@param finalists integer? none in a quick step
---@param is_forced? boolean
---@return boolean has_moved
local function step(walk, action, finalists, is_forced)
  local moves = proposals(walk, action, not finalists)
  if #moves == 0 then return false end
  if not walk.current then -- the first step ranks the columns for all later ones
    for rank, move in ipairs(moves) do
      walk.order[rank] = move.column
    end
  end
  local move = finalists and best_move(walk, moves, finalists) or moves[1]
  if not finalists and gain_of(walk, move) > move.needed then
    walk.current:start_from(move.subset, walk.first_look)
  end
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
  walk.margins[OPPOSITE[action]][move.column] = move.needed - gain
  arrive(walk, move.subset)
  return true
end

---@param rivals dpwb.Rivals
---@return dpwb.Walk
local function new_walk(rivals)
  local candidates, options = rivals.candidates, rivals.candidates.options
  local tolerance = math.max(LEAST_TOLERANCE, TOLERANCE_PER_ROW * candidates.count)
  local function effort(starts, iterations)
    return shared.with(
      options,
      { starts = starts, tolerance = tolerance, max_iterations = iterations }
    )
  end
  return {
    candidates = candidates,
    options = options,
    rivals = rivals,
    first_look = effort(1, FIRST_LOOK_ITERATIONS),
    rough = effort(math.ceil(options.starts / STARTS_PER_ROUGH_START), ROUGH_ITERATIONS),
    order = lists.up_to(#candidates.names),
    path = {},
    visited = {},
    made = {},
    steps = {},
    margins = { add = {}, remove = {} },
    checked_sizes = { add = 0, remove = 0 },
  }
end

---@param walk dpwb.Walk
---@return dpwb.Subset
local function search_all(walk)
  local all = Subset.new(walk.candidates, lists.up_to(#walk.order))
  search_afresh(walk, all)
  return all
end

---One column of categories shows no clusters, so the first columns are the fewest that have a
---mixture, of those that best part the groups of all columns.
---@param walk dpwb.Walk
---@return boolean can_go_on
local function set_out_by_rank(walk)
  local all = search_all(walk)
  if not all.best then return false end
  local amounts = information.of_columns(all:fit(all.best))
  table.sort(walk.order, function(a, b)
    return amounts[a] > amounts[b] or (amounts[a] == amounts[b] and a < b)
  end)
  for size, column in ipairs(walk.order) do
    local taken = { action = "add", column = column, gain = 0 / 0, decision = "forced" }
    table.insert(walk.steps, taken)
    if size >= math.min(TRUSTED_WITH_CATEGORIES, #walk.order) then
      local subset = Subset.new(walk.candidates, table.move(walk.order, 1, size, 1, {}))
      subset:start_from(all, walk.rough)
      search_afresh(walk, subset)
      taken.cell = subset.best
      if subset.best then arrive(walk, subset) end
    end
    if walk.current then return true end
  end
  return false
end

---Takes the walk to all the columns, or to the first few.
---@param walk dpwb.Walk
---@param finalists integer
---@return boolean can_go_on
local function set_out(walk, finalists)
  if walk.options.direction == "backward" then
    local all = search_all(walk)
    if all.best then arrive(walk, all) end
    return all.best ~= nil
  end
  if #walk.candidates.data.others > 1 and set_out_by_rank(walk) then return true end
  for _ = 1, TRUSTED_COLUMNS do
    if not step(walk, "add", finalists, true) then return false end
  end
  return true
end

---Going backward, the clusters sharpen as noise is removed, so earlier gains are a poor guide.
---@param walk dpwb.Walk
---@param action "add"|"remove"
---@return boolean
local function is_check_due(walk, action)
  if walk.options.direction == "backward" then return true end
  local size, checked = #walk.current.columns, walk.checked_sizes[action]
  return size <= FEW_COLUMNS or math.max(size, checked) >= RECHECK_FACTOR * math.min(size, checked)
end

---Adds and removes columns in turn, until a thorough step of each kind is refused in a row.
---docs/methods.md: Variable selection.
---@param rivals dpwb.Rivals
---@return dpwb.Subset[] path the sets that it stood on; none if no mixture could be fitted
---@return dpwb.Step[]
function stepwise.run(rivals)
  local walk = new_walk(rivals)
  local options = walk.options
  local is_greedy = options.search == "greedy"
  local finalists = is_greedy and math.ceil(options.starts / STARTS_PER_FINALIST) or 1
  if not set_out(walk, finalists) then return walk.path, walk.steps end
  local ahead = options.direction == "forward" and "add" or "remove"
  local action, refusals, is_stalled = ahead, 0, false
  while refusals < 2 do
    local is_thorough = is_stalled or is_check_due(walk, action)
    if is_thorough then walk.checked_sizes[action] = #walk.current.columns end
    local has_moved =
      step(walk, action, is_thorough and (action == ahead and finalists or 0) or nil)
    refusals = (has_moved or not is_thorough) and 0 or refusals + 1
    is_stalled = not has_moved and (is_stalled or action == ahead)
    action = OPPOSITE[action]
  end
  return walk.path, walk.steps
end

return stepwise
