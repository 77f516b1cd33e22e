local bench = require "bench"
local dpwb = require "dpwb"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local peers = require "peers"
local report = require "report"

-- One or two rows of a small batch are within chance.
local TOLERANCE = 0.03

---Sets every third sample aside, learns from the rest, and scores on those.
---@param name string of a bundled data set
---@param replicates integer the rows of a sample
local function compare(name, replicates)
  local frame = dpwb.data.example(name)
  local parts = { [true] = {}, [false] = {} }
  local samples = {}
  for i = 1, #frame do
    local sample = (i - 1) // replicates + 1
    table.insert(parts[sample % 3 == 0], i)
    if sample % 3 > 0 then table.insert(samples, sample) end
  end
  local coded = frame:numeric():with("Class", lists.copy((input.labels(frame:column "Class"))))
  local learning, batch = coded:take(parts[false]), coded:take(parts[true])
  local x, classes = learning:drop "Class", learning:column "Class"
  local seconds, rule = bench.time(function()
    return dpwb.classify(x, classes, { sample = samples })
  end)
  local job = { x = x, classes = classes, samples = samples }
  job.new, job.truth = batch:drop "Class", batch:column "Class"
  local accuracy = dpwb.metrics.accuracy(rule:predict(batch).labels, job.truth)
  local theirs = peers.scikit_learn:run("classify", job)
  report.add {
    work = name,
    ours = seconds,
    against = "scikit-learn",
    theirs = theirs and theirs.seconds,
    must = 1 / 3,
    aim = 2,
    agrees = theirs and accuracy >= theirs.accuracy - TOLERANCE,
    answer = theirs and ("accuracy %.3f, %.3f"):format(accuracy, theirs.accuracy),
  }
end

---@type bench.Case
return {
  summary = "A validated classifier on one thread, against tuning PCA-LDA, PLS-DA and a linear SVM.",
  run = function()
    compare("wine", 1)
    if bench.options.quick then return end
    compare("olive", 1)
    compare("mayonnaise", 3)
  end,
}
