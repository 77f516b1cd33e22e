-- Properties that every one of the 78 models must have, on seeded samples.
local by_hand = require "by_hand"
local planted = require "planted"
local summit = require "summit"
local t = require "testing"

local P, MODELS = planted.COLUMNS, planted.models()

local function matrix(entry)
  return t.matrix(P, P, entry)
end

local function times(a, b)
  return matrix(function(i, j)
    local sum = 0
    for k = 1, P do
      sum = sum + a[i][k] * b[k][j]
    end
    return sum
  end)
end

local function diagonal(entries)
  return matrix(function(i, j)
    return i == j and entries[i] or 0
  end)
end

-- The traces of the powers, which fix the eigenvalues.
local function spectrum(a)
  local traces, power = {}, a
  for k = 1, P do
    local trace = 0
    for i = 1, P do
      trace = trace + power[i][i]
    end
    traces[k], power = math.log(trace), times(power, a)
  end
  return traces
end

-- The matrix that volume and shape constrain, as its volume and the rest.
local function split(component)
  local a = component.noise and diagonal(component.noise) or component.covariance
  local volume = math.exp(by_hand.log_det(a) / P)
  return volume, matrix(function(i, j)
    return a[i][j] / volume
  end)
end

local function common_part(component)
  return matrix(function(i, j)
    return component.covariance[i][j] - (i == j and component.noise[i] or 0)
  end)
end

local function check_constraints(model, a, b)
  local volume_a, form_a = split(a)
  local volume_b, form_b = split(b)
  if model.volume == "shared" then t.near(volume_a, volume_b, 1e-8, "volume") end
  if model.shape == "none" then t.near(form_a, diagonal { 1, 1, 1, 1, 1 }, 1e-8, "shape") end
  if model.shape == "shared" then t.near(spectrum(form_a), spectrum(form_b), 1e-7, "shape") end
  if model.shape == "shared" and model.axes ~= "free" then t.near(form_a, form_b, 1e-7, "shape") end
  if model.axes == "shared" then t.near(times(form_a, form_b), times(form_b, form_a), 1e-7) end
  if model.axes == "none" then t.equal(a.covariance[1][2], 0, "covariance") end
  if model.loadings == "shared" then t.near(common_part(a), common_part(b), 1e-8, "loadings") end
  if model.df == "shared" then t.near(a.df, b.df, 1e-8, "df") end
  t.equal(a.df ~= nil, model.df ~= nil, "having df")
  t.near(a.weight + b.weight, 1, 1e-12, "the sum of the weights")
end

-- The sample obeys no constraint, and the start knows nothing, so that every constraint binds.
local function hard_problem(model)
  local free = { volume = "free", shape = "free", df = "free" }
  free[model.loadings and "loadings" or "axes"] = "free"
  local rows, labels, weights = planted.sample(free, 100), {}, {}
  for i = 1, #rows do
    labels[i], weights[i] = (i <= 60) == (math.random() < 0.8) and 1 or 2, math.random(3)
  end
  return rows, labels, weights
end

local function check_run(model, rows, options)
  options.tolerance, options.max_iterations = 0, 25
  local result = summit.fit(model, rows, options)
  t.equal(#result.trace, 25, "iterations")
  summit.check_rising(result.trace)
  check_constraints(model, result.components[1], result.components[2])
  t.near(result.loglik, by_hand.loglik(result.components, rows, options.row_weights), 1e-6)
end

t.test("there are 78 models", function()
  t.equal(#MODELS, 78)
end)

summit.for_every_model("the likelihood never falls, and the constraints hold", function(model)
  local rows, labels = hard_problem(model)
  check_run(model, rows, { initial = labels })
  check_run(model, rows, { initial = labels, accelerate = false })
end)

summit.for_every_model("so too with missing cells and row weights", function(model)
  local rows, labels, weights = hard_problem(model)
  for _ = 1, 50 do
    rows[math.random(#rows)][math.random(2, P)] = 0 / 0
  end
  check_run(model, rows, { initial = labels, row_weights = weights })
  check_run(model, rows, { initial = labels, row_weights = weights, accelerate = false })
end)

-- The tolerances are four to five standard errors for the smaller group's 2,000 rows.
summit.for_every_model("a large sample gives back its parameters", function(model)
  local rows, truth = planted.sample(model, 5000)
  local result = summit.fit(model, rows, {})
  for g, expected in ipairs(truth) do
    local found, covariance = result.components[g], expected.covariance
    t.near(found.weight, expected.weight, 0.02, "weight")
    if model.df then t.near(1 / found.df, 1 / expected.df, 0.045, "1 / df") end
    for i = 1, P do
      t.near(found.mean[i], expected.mean[i], 0.11 * math.sqrt(covariance[i][i]), "mean")
      for j = 1, P do
        local unit = math.sqrt(covariance[i][i] * covariance[j][j])
        t.near(found.covariance[i][j], covariance[i][j], 0.17 * unit, "covariance")
      end
    end
  end
end)

t.test("every kernel variant and any number of threads find the same fits", function()
  local script = t.file(
    "fits.lua",
    [[local dpwb = require "dpwb"
    local x = dpwb.data.simulate { rows = 9000, columns = 19, groups = 2 }
    local options = { family = "all", groups = 2, factors = 2, starts = 1, max_iterations = 8 }
    options.models = { "VVV", "EVE", "VEI", "teigen:UUCU", "pgmm:CUU", "mmtfa:UUUU" }
    options.tolerance = 0
    for _, cell in ipairs(dpwb.mixture.grid(x, options).cells) do print(("%a"):format(cell.loglik)) end]]
  )
  local function logliks(variant, threads)
    local command = "DPWB_ARCH=%s $DPWB run --threads %d %s 2>&1"
    local output, values = t.shell(command:format(variant, threads, script)), {}
    if output:find "this CPU runs up to" then return nil end
    for line in output:gmatch "[^\n]+" do
      values[#values + 1] = assert(tonumber(line), output)
    end
    return values
  end
  local baseline = logliks("baseline", 1)
  t.equal(#baseline, 6)
  for _, variant in ipairs { "avx2", "avx512" } do
    local values = logliks(variant, 1)
    if values then t.near(values, baseline, 1e-3, variant) end
  end
  t.equal(logliks("", 3), logliks("", 1))
end)
