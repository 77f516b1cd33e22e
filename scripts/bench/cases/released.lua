local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local lists = require "dpwb.lists"
local report = require "report"
local shell = require "shell"

local THREADS = 2
local BIC_SLACK = 1.2 -- for the stopping rules: twice the largest tolerance, and a little
local ARI_SLACK = 0.01
local LINEAR_GROWTH = 15 -- for ten times the columns, with room for the caches

---@class bench.Timing
---@field seconds number
---@field cpu? number seconds
---@field score number more is better

---@alias bench.Measure fun(program: string): bench.Timing

---@param name string of a call in calls.lua
---@param x dpwb.Frame
---@return bench.Measure
local function call(name, x)
  local script = bench.folder .. "calls.lua"
  local words = bench.command("run", THREADS, script, name, inputs.csv(x), bench.size(9, 2))
  return function(program)
    words[1] = program
    local best
    bench.time(function()
      local timing = shell.results((shell.run(words)))
      best = best and best.seconds < timing.seconds and best or timing
    end)
    return best
  end
end

---The plain command, whose score is the ARI of its labels.
---@param sample bench.Sample
---@return bench.Measure
local function command(sample)
  local output = bench.scratch .. "labels.csv"
  local words = bench.command("cluster", THREADS, inputs.csv(sample.x), "--output", output)
  return function(program)
    words[1] = program
    local seconds = bench.time(function()
      shell.run(words)
    end)
    local labels = dpwb.data.read_csv(output, { text = "label" }):column "label"
    return { seconds = seconds, score = dpwb.metrics.ari(labels, sample.labels) }
  end
end

---@param row {work: string, must: number?, aim: number?}
---@param measure bench.Measure
---@param score? string what it is; BIC unless given
---@param slack? number
local function compare(row, measure, score, slack)
  local ours = measure(bench.program)
  local theirs = bench.options.against and measure(bench.options.against)
  local line = lists.copy_fields(row) --[[@as bench.Row]]
  line.ours, line.against = ours.seconds, "the other dpwb"
  if theirs then
    line.theirs = theirs.seconds
    line.agrees = ours.score >= theirs.score - (slack or BIC_SLACK)
    line.answer = ("%s %+.2f"):format(score or "BIC", ours.score - theirs.score)
      .. (ours.cpu and ("; CPU %.2f s and %.2f s"):format(ours.cpu, theirs.cpu) or "")
  end
  report.add(line)
end

-- Each is a name for --only, and what it runs.
local PARTS = {}

---@param name string
---@param run fun()
local function part(name, run)
  table.insert(PARTS, { name = name, run = run })
end

part("tall", function()
  local x = inputs.separated(bench.size(1000000, 200), 5, 3).x
  compare({ work = "default grid, " .. inputs.shape(x), must = 6, aim = 20 }, call("grid", x))
end)

part("missing", function()
  local complete = inputs.separated(bench.size(1000, 60), bench.size(40, 3), 3).x
  local x = inputs.changed(complete, function(value)
    return math.random() < 0.05 and 0 / 0 or value
  end)
  local work = ("default grid, %s, 5%% missing"):format(inputs.shape(x))
  compare({ work = work, must = 3, aim = 5 }, call("grid", x))
end)

part("known", function()
  local name = bench.size("mayonnaise", "iris")
  local row = { work = "pgmm with known classes, " .. name, must = 5, aim = 20 }
  compare(row, call("known", dpwb.data.example(name)))
end)

part("families", function()
  for _, name in ipairs(bench.size({ "wine", "olive" }, { "faithful" })) do
    local row = { work = "all families, " .. name, must = 1.5, aim = 3 }
    compare(row, call("families", dpwb.data.example(name):numeric()))
  end
end)

part("selection", function()
  local x = inputs.separated(bench.size(500, 60), bench.size(30, 2), 3).x
  local row = { work = "variable selection, " .. inputs.shape(x), must = 3, aim = 10 }
  compare(row, call("selection", x))
end)

part("with", function()
  local columns = bench.size(10000, 100)
  local few = call("with", inputs.separated(columns // 10, 1, 1).x)(bench.program)
  local measure = call("with", inputs.separated(columns, 1, 1).x)
  local work = ("frame:with, %d columns"):format(columns)
  compare({ work = work }, measure, "columns", 0)
  report.add {
    work = work,
    ours = measure(bench.program).seconds,
    against = "a tenth of them",
    theirs = few.seconds,
    kind = "cost",
    must = LINEAR_GROWTH,
  }
end)

part("command", function()
  local sample = inputs.separated(bench.size(1000000, 40), bench.size(10, 2), bench.size(4, 2))
  local row = { work = "dpwb cluster, " .. inputs.shape(sample.x), must = 3 }
  compare(row, command(sample), "ARI", ARI_SLACK)
end)

---@return string[]
local function chosen_parts()
  local names = {}
  for i, each in ipairs(PARTS) do
    names[i] = each.name
  end
  for _, name in ipairs(bench.options.only or {}) do
    if not lists.position(names, name) then
      error(('unknown part "%s"; the parts are %s'):format(name, table.concat(names, ", ")), 0)
    end
  end
  return bench.options.only or names
end

---@type bench.Case
return {
  summary = "Whole calls at their defaults, on two threads, beside the dpwb that --against names.",
  run = function()
    local chosen = chosen_parts()
    for _, each in ipairs(PARTS) do
      dpwb.seed(bench.options.seed)
      if lists.position(chosen, each.name) then each.run() end
    end
  end,
}
