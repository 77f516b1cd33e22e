-- What do shared loadings, isotropic noise and shared degrees of freedom cost, and what do they
-- gain? Each saves parameters in a mixture of t-factor analyzers, and gives up some likelihood.
--   dpwb run constraints.lua [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local figure = require "figures"()
local authenticity = require "authenticity"
local report = require "report"

local FREE = "UUUU"
local CONSTRAINTS = {
  { name = "shared loadings", model = "CUUU" },
  { name = "isotropic noise", model = "UUIU" },
  { name = "shared df", model = "UUUC" },
  { name = "all three", model = "CUIC" },
}

---What each constraint changes, with as many groups as classes and the free model's best factors.
---@param name string of a bundled data set
---@return table[] changes
---@return dpwb.Fit free
---@return number free_ari
local function measure(name)
  local data = authenticity.load(name)
  local grid = dpwb.mixture.grid(data.x, { family = "mmtfa", groups = data.classes })
  local free, changes = grid:best("bic", { model = FREE }), {}
  for i, constraint in ipairs(CONSTRAINTS) do
    local fit = grid:fit { model = constraint.model, factors = free.factors }
    changes[i] = {
      constraint = constraint.name,
      model = fit.model,
      saved = free.parameter_count - fit.parameter_count,
      lost = free.loglik - fit.loglik,
      bic = fit.bic - free.bic,
      ari = dpwb.metrics.ari(fit.labels, data.truth),
    }
  end
  return changes, free, dpwb.metrics.ari(free.labels, data.truth)
end

print(("Constraints on a mixture of t-factor analyzers, against the free model %s"):format(FREE))
print "The data are z-scores, with a group for each true class. BIC picks the free model's factors."
print "A constraint pays if BIC gains: it saves parameters that were not worth their likelihood."

local verdicts = {}
for _, name in ipairs { "wine", "olive", "crabs", "banknote" } do
  local changes, free, ari = measure(name)
  local title = "%s: G = %d, q = %d; the free model has %d parameters, BIC %.1f and ARI %.2f"
  report.heading(title:format(name, free.groups, free.factors, free.parameter_count, free.bic, ari))
  print(report.table(changes, {
    { "constraint", "constraint" },
    { "model", "model" },
    { "parameters saved", "saved" },
    { "loglik lost", "lost", decimals = 1 },
    { "BIC gained", "bic", decimals = 1 },
    { "ARI", "ari", decimals = 2 },
  }))

  local gains, labels = {}, {}
  for i, change in ipairs(changes) do
    verdicts[i] = verdicts[i] or { constraint = change.constraint }
    local side = change.bic > 0 and "pays" or "costs"
    verdicts[i][side] = verdicts[i][side] and verdicts[i][side] .. ", " .. name or name
    gains[i], labels[i] = change.bic, change.constraint
  end
  figure("constraints-" .. name, function()
    return dpwb.plot.bars(gains, { labels = labels, title = name, y_label = "BIC gained" })
  end)
end

report.heading "By BIC"
print(report.table(verdicts, {
  { "constraint", "constraint" },
  { "pays on", "pays" },
  { "costs on", "costs" },
}))
