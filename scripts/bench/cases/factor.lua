local bench = require "bench"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"

local GROUPS, FACTORS = 5, 5

---@type bench.Case
return {
  summary = "One factor iteration, counted as 4npqG flops, against the core's measured peak.",
  run = function()
    local rows, columns = bench.size(20000, 500), bench.size(1000, 60)
    local sample, peak = inputs.overlapping(rows, columns, GROUPS), peers.fma:run "peak"
    for _, model in ipairs { "pgmm:UUU", "mmtfa:UUUU" } do
      local options = { model = model, factors = FACTORS, initial = sample.labels }
      options.accelerate = true -- the default; textbook AECM makes two passes of 4npqG each
      report.add {
        work = ("%s, %s, G = %d, q = %d"):format(model, inputs.shape(sample.x), GROUPS, FACTORS),
        ours = 4e-9 * rows * columns * FACTORS * GROUPS / bench.iteration(sample.x, options),
        against = peers.fma.name,
        theirs = peak and peak.gigaflops,
        unit = "GFLOP/s",
        kind = "rate",
        must = 0.3,
        aim = 0.5,
      }
    end
  end,
}
