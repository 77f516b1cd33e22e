-- One call on a CSV file, by whichever dpwb runs this: see cases/released.lua. So it uses only what
-- 0.1.0 has too, and prints what shell.results reads.
local dpwb = require "dpwb"

local name, path, most_groups = ...
local data = dpwb.data.read_csv(path)
local groups = dpwb.range(1, assert(tonumber(most_groups)))

---@param x dpwb.Frame
---@param options table
---@return number bic of the winner, whose labels are read as a user would
local function best_bic(x, options)
  local winner = dpwb.mixture.grid(x, options):best "bic"
  assert(winner.labels)
  return assert(winner.bic)
end

-- Each returns a score, of which more is better.
local CALLS = {}

function CALLS.grid()
  return best_bic(data, { groups = groups })
end

function CALLS.families()
  return best_bic(data, { family = "all", groups = groups })
end

function CALLS.known()
  return best_bic(data:drop "Class", { family = "pgmm", known = data:column "Class" })
end

function CALLS.selection()
  return dpwb.mixture.select_variables(data, { groups = groups }).bic
end

---Adds a column for each row of the file.
function CALLS.with()
  local frame = dpwb.data.frame { V0 = { 1, 2, 3 } }
  for j = 1, #data do
    frame = frame:with("V" .. j, { j, j, j })
  end
  return #frame:names()
end

local start, cpu_start = dpwb.clock(), os.clock()
local score = CALLS[name]()
print("@seconds " .. dpwb.clock() - start)
print("@cpu " .. os.clock() - cpu_start)
print(("@score %.17g"):format(score))
