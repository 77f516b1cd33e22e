local bench = require "bench"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"
local session = require "dpwb.native.session"

local SHAPES = {
  { rows = 1000000, columns = 2, groups = 8, must = 12, aim = 25 },
  { rows = 1000000, columns = 3, groups = 8, must = 12 },
  { rows = 1000000, columns = 7, groups = 8, must = 12 },
  { rows = 1000000, columns = 10, groups = 8, must = 12, aim = 25 },
  { rows = 1000000, columns = 10, groups = 8, must = 12, aim = 50, kind = "separated" },
  { rows = 100000, columns = 37, groups = 10, must = 6 },
  { rows = 100000, columns = 50, groups = 10, must = 7, aim = 10 },
  { rows = 20000, columns = 200, groups = 5, must = 2.5, aim = 3.5 },
}

-- The targets are for AVX-512.
local TARGET_FRACTION = session.kernels == "avx512" and 1 or 0.6

---@param sample bench.Sample
---@param row bench.Row gets the fastest peer, and whether all of them reach this log-likelihood
---@param loglik number
local function compare(sample, row, loglik)
  local job = { x = sample.x, labels = sample.labels, short = bench.SHORT, long = bench.LONG }
  local rivals = { peers.scikit_learn, peers.armadillo, bench.options.long and peers.mclust or nil }
  for _, peer in ipairs(rivals) do
    local result = peer:run("iterate", job)
    if result then
      row.agrees = row.agrees ~= false and bench.is_near(loglik, result.loglik)
      if result.seconds < (row.theirs or math.huge) then
        row.against, row.theirs, row.answer = peer.name, result.seconds, "log-likelihood"
      end
    end
  end
end

---@type bench.Case
return {
  summary = "One VVV iteration on one thread, against the fastest peer.",
  run = function()
    for _, shape in ipairs(bench.size(SHAPES, { SHAPES[2], SHAPES[4] })) do
      local kind = shape.kind or "overlapping"
      local sample = inputs[kind](bench.size(shape.rows, 4000), shape.columns, shape.groups)
      local options = { model = "VVV", initial = sample.labels, standardize = false }
      local seconds, loglik = bench.iteration(sample.x, options)
      local row = {
        work = ("%s, G = %d, %s"):format(inputs.shape(sample.x), shape.groups, kind),
        ours = seconds,
        against = "peers",
        must = shape.must * TARGET_FRACTION,
        aim = shape.aim and shape.aim * TARGET_FRACTION,
      }
      compare(sample, row, loglik)
      report.add(row)
    end
  end,
}
