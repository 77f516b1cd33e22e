local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"
local shell = require "shell"

local SHAPES = { { 200, 10, 2 }, { 1000000, 10, 8 }, { 20000, 200, 5 } }

---The model after two M-steps from the true groups, which the peer reaches too.
---@param sample bench.Sample
---@return dpwb.Fit
local function model_of(sample)
  local options = { model = "VVV", initial = sample.labels, max_iterations = 2, tolerance = 0 }
  options.accelerate = false
  return dpwb.mixture.fit(sample.x, options)
end

---@param sample bench.Sample
local function compare(sample)
  local fit, loglik = model_of(sample), 0
  local seconds, prediction = bench.time(function()
    return fit:predict(sample.x)
  end)
  for _, density in ipairs(prediction.log_density) do
    loglik = loglik + density
  end
  local result = peers.scikit_learn:run("predict", { x = sample.x, labels = sample.labels })
  report.add {
    work = ("%s, G = %d"):format(inputs.shape(sample.x), sample.groups),
    ours = seconds,
    against = peers.scikit_learn.name,
    theirs = result and result.seconds,
    agrees = result and bench.is_near(loglik, result.loglik),
    answer = result and "log densities",
  }
end

---@param sample bench.Sample
local function time_command(sample)
  local fit, model, output =
    model_of(sample), bench.scratch .. "model.json", bench.scratch .. "scored.csv"
  fit:save(model)
  local words = bench.command("predict", 1, model, inputs.csv(sample.x), "--output", output)
  local seconds = bench.time(function()
    shell.run(words)
  end)
  report.add {
    work = "dpwb predict, file to file, " .. inputs.shape(sample.x),
    ours = seconds,
    agrees = dpwb.metrics.accuracy(dpwb.data.read_csv(output):column "label", fit.labels) == 1,
    answer = "labels as in Lua",
  }
end

---@type bench.Case
return {
  summary = "Labels, posteriors and densities from a VVV model, on one thread.",
  run = function()
    for _, shape in ipairs(bench.size(SHAPES, { SHAPES[1] })) do
      compare(inputs.overlapping(table.unpack(shape)))
    end
    time_command(inputs.overlapping(bench.size(100000, 200), 10, 4))
  end,
}
