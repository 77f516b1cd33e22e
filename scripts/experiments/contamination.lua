-- How do Gaussian and t factor mixtures fare as more and more rows are outliers?
--   dpwb run contamination.lua
--   mpiexec -n 64 dpwb run contamination.lua --replicates 500 --checkpoint study.ckpt
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local files = require "dpwb.files"
local report = require "report"
local schema = require "dpwb.schema"

local GROUPS, COLUMNS, FACTORS = 3, 8, 2
local OUTLIER_DEVIATION = 4 -- in the group's own standard deviations
local METHODS = { { "Gaussian", "pgmm:UUU" }, { "t", "mmtfa:UUUU" } }

local COUNT = schema.integer { least = 1 }
local figure, options = require "figures" {
  { "replicates", COUNT, "The samples at each share: 20.", default = 20 },
  { "rows", COUNT, "The rows of a sample: 300.", default = 300 },
  {
    "shares",
    schema.list(schema.number { above = 0, below = 1 }),
    "The shares of outliers, beside none: 0.02, 0.05, 0.1 and 0.2.",
    default = { 0.02, 0.05, 0.1, 0.2 },
  },
  { "checkpoint", files.path, "A file from which an interrupted study goes on." },
  { "output", files.path, "A CSV file for the rows of all replicates." },
}

---@param g integer
---@param weight number
---@param deviation number
---@return table
local function component(g, weight, deviation)
  local mean, loadings, noise = {}, {}, {}
  for j = 1, COLUMNS do
    mean[j], noise[j] = j % GROUPS + 1 == g and 2.5 or 0, 0.5 * deviation ^ 2
    loadings[j] = { deviation * math.cos(j + g), deviation * math.sin(2 * j * g) }
  end
  return { weight = weight / GROUPS, mean = mean, loadings = loadings, noise = noise }
end

---Components 1 to GROUPS are the groups, and the others their outliers.
---@param share number
---@return dpwb.Fit
local function population(share)
  local components = {}
  for g = 1, GROUPS do
    components[g] = component(g, 1 - share, 1)
  end
  if share > 0 then
    for g = 1, GROUPS do
      components[GROUPS + g] = component(g, share, OUTLIER_DEVIATION)
    end
  end
  return dpwb.mixture.new { components = components }
end

---@class Trial
---@field share number
---@field method string
---@field model string
---@field replicate integer

---@param trial Trial
---@param outcome table
---@return table row
local function labelled(trial, outcome)
  outcome.share, outcome.method, outcome.replicate = trial.share, trial.method, trial.replicate
  return outcome
end

---@param trial Trial
---@return table row
local function run_trial(trial)
  -- Both methods get the same sample, so that their difference is paired.
  local x, truth =
    population(trial.share):sample(options.rows, { seed = dpwb.seed() << 32 | trial.replicate })
  local grid = dpwb.mixture.grid(
    x,
    { models = trial.model, groups = dpwb.range(1, GROUPS + 2), factors = FACTORS }
  )
  local picked, told = grid:best(), grid:best("bic", { groups = GROUPS })
  local genuine = dpwb.data.frame { truth = truth, picked = picked.labels, told = told.labels }
  genuine = genuine:filter(function(row)
    return row.truth <= GROUPS
  end)
  return labelled(trial, {
    failed = 0,
    groups = picked.groups,
    bic = picked.bic,
    ari = dpwb.metrics.ari(genuine:column "picked", genuine:column "truth"),
    ari_told = dpwb.metrics.ari(genuine:column "told", genuine:column "truth"),
  })
end

---@param message string
---@param trial Trial
---@return table row
local function record_failure(message, trial)
  local none = 0 / 0
  local row =
    { failed = 1, error = message, groups = none, bic = none, ari = none, ari_told = none }
  return labelled(trial, row)
end

local trials = {}
for _, share in ipairs { 0.0, table.unpack(options.shares) } do
  for _, method in ipairs(METHODS) do
    for replicate = 1, options.replicates do
      table.insert(
        trials,
        { share = share, method = method[1], model = method[2], replicate = replicate }
      )
    end
  end
end
local results = dpwb.data.frame(
  dpwb.map(trials, run_trial, { on_error = record_failure, checkpoint = options.checkpoint })
)
if options.output then results:write_csv(options.output) end

report.heading "Gaussian against t factor mixtures, with outliers"
print(
  ("%d samples of %d rows at each share: %d groups in %d columns, with %d factors."):format(
    options.replicates,
    options.rows,
    GROUPS,
    COLUMNS,
    FACTORS
  )
)
print(
  ("An outlier lies %d times as far out. The ARI is over the other rows, and figures are means.\n"):format(
    OUTLIER_DEVIATION
  )
)
local summary = results:summarize {
  by = { "share", "method" },
  columns = { "failed", "groups", "bic", "ari", "ari_told" },
  statistics = { "mean", "sd", "sum" },
}
print(report.table(summary, {
  { "outliers", "share", decimals = 2 },
  { "method", "method" },
  { "failed", "failed_sum", decimals = 0 },
  { "BIC", "bic_mean", decimals = 1 },
  { "its groups", "groups_mean", decimals = 2 },
  { "its ARI", "ari_mean", decimals = 3 },
  { "ARI with 3 groups", "ari_told_mean", decimals = 3 },
  { "its sd", "ari_told_sd", decimals = 3 },
}))

for name, label in pairs { ari_told = "mean ARI with 3 groups", groups = "mean groups by BIC" } do
  figure("contamination-" .. name:match "%a+", function()
    return dpwb.plot.lines(summary, {
      x = "share",
      y = name .. "_mean",
      color = "method",
      x_label = "share of outliers",
      y_label = label,
    })
  end)
end
