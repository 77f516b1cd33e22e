local bench = require "bench"
local inputs = require "inputs"
local report = require "report"

-- Rows, columns and groups; the Gaussian model; its t counterpart.
local PAIRS = {
  { { 1000000, 10, 8 }, "mclust:VVV", "teigen:UUUU" },
  { { 100000, 50, 10 }, "mclust:VVV", "teigen:UUUU" },
  { { 20000, 200, 5 }, "mclust:VVV", "teigen:UUUU" },
  { { 1000000, 10, 8 }, "mclust:EEE", "teigen:CCCC" },
  { { 1000000, 10, 8 }, "mclust:VVI", "teigen:UIUU" },
  { { 1000000, 10, 8 }, "pgmm:UUU", "mmtfa:UUUU", factors = 5 },
  { { 20000, 1000, 5 }, "pgmm:UUU", "mmtfa:UUUU", factors = 5 },
}

---@type bench.Case
return {
  summary = "One t iteration against the Gaussian one of the same structure, on one thread.",
  run = function()
    for _, pair in ipairs(bench.size(PAIRS, { PAIRS[1], PAIRS[6] })) do
      local sample = inputs.overlapping(table.unpack(bench.size(pair[1], { 4000, 10, 8 })))
      local function time(model)
        return (
          bench.iteration(
            sample.x,
            { model = model, factors = pair.factors, initial = sample.labels }
          )
        )
      end
      report.add {
        work = ("%s, %s"):format(pair[3], inputs.shape(sample.x)),
        ours = time(pair[3]),
        against = pair[2],
        theirs = time(pair[2]),
        kind = "cost",
        must = 1.5,
        aim = 1.2,
      }
    end
  end,
}
