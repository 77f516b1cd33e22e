-- One task in a fresh process, so that the peak of its memory is the task's: see bench.footprint.
local dpwb = require "dpwb"
local measured = require "measured"

local task, input = ...
local x, labels
if task ~= "read" then
  x, labels = dpwb.data.simulate { rows = tonumber(input), columns = 10, groups = 8 }
end

local TASKS = {}

function TASKS.read()
  return dpwb.data.read_csv(input)
end

function TASKS.iterate()
  local options = { model = "VVV", initial = labels, max_iterations = 10, tolerance = 0 }
  options.accelerate = false
  return dpwb.mixture.fit(x, options)
end

function TASKS.fit()
  return dpwb.mixture.fit(x, { model = "VVV", groups = 8 }).labels
end

measured(TASKS[task])
