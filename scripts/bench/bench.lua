-- The settings of this run, and the ways of measuring dpwb.
local dpwb = require "dpwb"
local shell = require "shell"

---@class bench
---@field options {quick: boolean?, long: boolean?, peers: boolean, against: string?, only: string[]?, markdown: boolean?, seed: integer}
---@field scratch string a folder that lasts as long as the run
local bench = {
  folder = arg[0]:match "^.*/" or "./",
  program = require("dpwb.cli").program,
}

local MOST_REPEATS, ENOUGH_SECONDS = 5, 1.5

---@param options table
---@return table guard closing it removes the scratch folder
function bench.open(options)
  bench.options = options
  bench.scratch = shell.run({ "mktemp", "-d" }):match "[^\n]+" .. "/"
  local function remove_scratch()
    os.execute(shell.quote { "rm", "-rf", bench.scratch })
  end
  return setmetatable({}, { __close = remove_scratch })
end

---@generic T
---@param full T
---@param quick T
---@return T
function bench.size(full, quick)
  return bench.options.quick and quick or full
end

---The best wall time of up to five calls, or of fewer once they have taken 1.5 seconds. The peers'
---drivers follow the same rule.
---@param work fun(): any
---@return number seconds
---@return any result
function bench.time(work)
  local best, total, result = math.huge, 0, nil
  for _ = 1, bench.size(MOST_REPEATS, 1) do
    collectgarbage()
    local start = dpwb.clock()
    result = work()
    local seconds = dpwb.clock() - start
    best, total = math.min(best, seconds), total + seconds
    if total > ENOUGH_SECONDS then break end
  end
  return best, result
end

---As bench.time, on this many threads. Cases otherwise run on one.
---@param threads integer
---@param work fun(): any
---@return number seconds
---@return any result
function bench.time_on(threads, work)
  dpwb.threads(threads)
  local seconds, result = bench.time(work)
  dpwb.threads(1)
  return seconds, result
end

---An iteration's time is taken between the ends of these two, here and in the peers.
bench.SHORT, bench.LONG = 2, 6

---The time of one textbook iteration, without the set-up.
---@param x dpwb.Frame
---@param options table for mixture.fit, with `initial`
---@return number seconds
---@return number loglik after bench.LONG iterations
function bench.iteration(x, options)
  local best, ends = math.huge, {}
  -- A run's last iteration has no further M-step to prepare, so one more is run than is timed.
  options.max_iterations, options.tolerance = bench.LONG + 1, 0
  options.accelerate = options.accelerate or false
  function options.on_iteration(iteration)
    ends[iteration] = dpwb.clock()
  end
  local _, fit = bench.time(function()
    ends = {}
    local fit = dpwb.mixture.fit(x, options)
    best = math.min(best, ends[bench.LONG] - ends[bench.SHORT])
    return fit
  end)
  return best / (bench.LONG - bench.SHORT), fit.trace[bench.LONG]
end

---The words that run a command of dpwb with this run's seed.
---@param command string
---@param threads integer
---@param ... string|number
---@return (string|number)[]
function bench.command(command, threads, ...)
  return {
    bench.program,
    command,
    "--quiet",
    "--seed",
    bench.options.seed,
    "--threads",
    threads,
    ...,
  }
end

---Runs a task of footprint.lua in a process of its own.
---@param task string
---@param input string|integer
---@return {seconds: number, megabytes: number}
function bench.footprint(task, input)
  local script = bench.folder .. "footprint.lua"
  local best
  for _ = 1, bench.size(3, 1) do
    local run = shell.results((shell.run(bench.command("run", 1, script, task, input))))
    best = best and best.seconds < run.seconds and best or run
  end
  return best
end

---@param a number
---@param b number
---@param tolerance? number relative; 1e-9 unless given
---@return boolean
function bench.is_near(a, b, tolerance)
  return math.abs(a - b) <= (tolerance or 1e-9) * math.max(math.abs(a), math.abs(b))
end

---Times a task on one worker and on two in turn, so that a drift in the machine's speed hits both.
---@param measure fun(workers: integer): {seconds: number}
---@return table one the fastest run on one worker
---@return table two
function bench.alternate(measure)
  local best = {}
  for _ = 1, bench.size(MOST_REPEATS, 1) do
    for workers = 1, 2 do
      local run = measure(workers)
      if not best[workers] or run.seconds < best[workers].seconds then best[workers] = run end
    end
  end
  return best[1], best[2]
end

return bench
