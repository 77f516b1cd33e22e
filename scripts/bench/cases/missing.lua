local bench = require "bench"
local inputs = require "inputs"
local report = require "report"

local MODELS = { "mclust:VVV", "teigen:UUUU", "pgmm:UUU", "mmtfa:UUUU" }

---@type bench.Case
return {
  summary = "One iteration with 10% of the cells missing at random, on one thread.",
  run = function()
    local sample = inputs.overlapping(bench.size(200000, 4000), 10, 8)
    local holed = inputs.changed(sample.x, function(value)
      return math.random() < 0.1 and 0 / 0 or value
    end)
    for i, model in ipairs(bench.size(MODELS, { MODELS[1] })) do
      local options = { model = model, factors = i > 2 and 3 or nil, initial = sample.labels }
      report.add {
        work = ("%s, %s"):format(model, inputs.shape(holed)),
        ours = bench.iteration(holed, options),
        against = "complete rows",
        theirs = bench.iteration(sample.x, options),
        kind = "cost",
        must = 5,
      }
    end
  end,
}
