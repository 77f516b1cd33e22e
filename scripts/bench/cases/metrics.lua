local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"
local text = require "dpwb.text"

---@param work string
---@param measure fun(): number
---@param task string
---@param job table
---@param must? number
local function compare(work, measure, task, job, must)
  local seconds, value = bench.time(measure)
  local result = peers.scikit_learn:run(task, job)
  report.add {
    work = work,
    ours = seconds,
    against = peers.scikit_learn.name,
    theirs = result and result.seconds,
    agrees = result and bench.is_near(value, result.value),
    must = must,
    answer = result and text.number(value, 4),
  }
end

---@param count integer
---@param groups integer
local function compare_agreement(count, groups)
  local first, second = {}, {}
  for i = 1, count do
    first[i] = math.random(groups)
    second[i] = math.random() < 0.7 and groups + 1 - first[i] or math.random(groups)
  end
  local frame = dpwb.data.frame { a = first, b = second }
  local a, b = frame:column "a", frame:column "b"
  for _, metric in ipairs { "ari", "nmi", "matched_error_rate" } do
    local work = ("%s, %s, %s"):format(
      metric,
      text.count(count, "label"),
      text.count(groups, "group")
    )
    compare(work, function()
      return dpwb.metrics[metric](a, b)
    end, "agreement", { a = a, b = b, metric = metric })
  end
end

---@type bench.Case
return {
  summary = "Agreement between labellings, and silhouettes, on one thread.",
  run = function()
    compare_agreement(bench.size(1000000, 2000), 8)
    compare_agreement(bench.size(1000000, 2000), bench.size(1000, 50))
    for _, shape in ipairs(bench.size({ { 10000, 10 }, { 3000, 500 } }, { { 300, 10 } })) do
      local sample = inputs.overlapping(shape[1], shape[2], 8)
      compare("silhouette, " .. inputs.shape(sample.x), function()
        return dpwb.metrics.silhouette(sample.x, sample.labels, { standardize = false })
      end, "silhouette", { x = sample.x, labels = sample.labels }, 2)
    end
  end,
}
