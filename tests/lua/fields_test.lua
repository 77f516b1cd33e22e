-- The fields of results: a misspelt one is an error, and a changed one cannot harm the program.
local dpwb = require "dpwb"
local testing = require "testing"
local test, equal, fails = testing.test, testing.equal, testing.fails

local x = dpwb.data.example("faithful"):take(dpwb.range(1, 60))

local function read(object, key)
  return function()
    return object[key]
  end
end

test("a misspelt field of any result is an error that names the right one", function()
  local grid = dpwb.mixture.grid(x, { models = "VVV", groups = 2 })
  local fit, means = grid:best(), dpwb.dp.means(x, { groups_hint = 2 })
  local posterior = dpwb.dp.mixture(x, { method = "variational" })
  for _, case in ipairs {
    { fit, "BIC", "bic" },
    { fit, "classification", "labels" },
    { fit, "predcit", "predict" },
    { fit.components[1], "means", "mean" },
    { fit:predict(x), "typicallity", "typicality" },
    { grid, "cell", "cells" },
    { means, "centres", "centers" },
    { means:predict(x), "distance", "distances" },
    { posterior, "Rhat", "rhat" },
    { posterior:predict(x), "label", "labels" },
    { dpwb.process.crp(5), "size", "sizes" },
    { dpwb.process.polya_urn(5), "count", "counts" },
    { dpwb.process.stick_breaking(5), "weight", "weights" },
    { dpwb.metrics.confusion({ 1 }, { 1 }), "count", "counts" },
    { dpwb.mixture.select_variables(x, { groups = 2, models = "EII" }), "BIC", "bic" },
  } do
    fails(read(case[1], case[2]), "fields_test.lua", case[2], ('did you mean "%s"'):format(case[3]))
  end
  fails(read(means, "quokka"), "this dp_means has no field", "it has centers, converged")
end)

test("a field that does not apply is nil", function()
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 2 })
  equal(fit.factors, nil)
  equal(fit.components[1].df, nil)
  equal(dpwb.dp.mixture(x, { method = "variational" }).chains, nil)
  equal(dpwb.process.stick_breaking(5).atoms, nil)
  equal(dpwb.metrics.confusion({ 1 }, { 1 })[2], nil)
end)
