-- The options of mixture.fit, and what a fit reports.
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local t = require "testing"

local mixture = dpwb.mixture
local iris = dpwb.data.example "iris"
local x, species = iris:drop "Class", iris:column "Class"

-- R's mclust 6.1.3: VVV from the species gives -288.52437 on z-scores.
local VVV_LOGLIK = -288.52437
local z = x:standardize()

local function vvv(options)
  options.model = "VVV"
  return mixture.fit(z, options)
end

local function soft_species(i)
  return lists.generate(3, function(g)
    return g == (i + 49) // 50 and 0.9 or 0.05
  end)
end

t.test("initial takes labels, a posterior, a fit or a function", function()
  local forms = {
    text = species,
    numbers = lists.generate(150, function(i)
      return (i + 49) // 50 * 10
    end),
    some_missing = lists.generate(150, function(i)
      return i % 2 == 0 and species[i]
    end),
    posterior = lists.generate(150, soft_species),
    fit = vvv { initial = species, max_iterations = 2 },
    native_posterior = vvv({ initial = species, max_iterations = 2 }).posterior,
    other_model = mixture.fit(z, { model = "EEE", initial = species }),
    other_columns = mixture.fit(z:drop "Sepal.Width", { model = "VVV", initial = species }),
  }
  for name, initial in pairs(forms) do
    local fit = vvv { initial = initial }
    t.near(fit.loglik, VVV_LOGLIK, 0.002, name)
    t.equal({ fit.groups, fit.starts }, { 3, 1 }, name)
    local function from_function(data, groups)
      t.equal({ #data, groups }, { 150, 3 })
      return initial
    end
    t.equal(vvv({ initial = from_function, groups = 3 }).loglik, fit.loglik, name)
  end
end)

t.test("initial is run as given, however poor", function()
  local alternating = lists.generate(150, function(i)
    return i % 3
  end)
  assert(vvv({ initial = alternating }).loglik < VVV_LOGLIK - 1)
  t.near(vvv({ groups = 3 }).loglik, VVV_LOGLIK, 0.002)
end)

t.test("the first iteration from labels gives each class's own moments", function()
  local fit = mixture.fit({ 0, 1, 2, 10, 12, 14, 16 }, {
    model = "V",
    initial = { 1, 1, 1, 2, 2, 2, 2 },
    max_iterations = 1,
    accelerate = false,
  })
  t.near(fit.components[1], { weight = 4 / 7, mean = { 13 }, covariance = { { 5 } } }, 1e-9)
  t.near(fit.components[2], { weight = 3 / 7, mean = { 1 }, covariance = { { 2 / 3 } } }, 1e-9)
  t.equal({ fit.iterations, fit.converged, fit.status }, { 1, false, "not_converged" })
end)

t.test("on_iteration sees the trace, in the data's units, and changes no answer", function()
  local wine = dpwb.data.example("wine"):drop "Class"
  for _, case in ipairs {
    { x, { model = "VVV", groups = 3 } },
    { x, { model = "VVV", initial = species } },
    { x, { initial = species } },
    { x, { groups = 3 } },
    {
      x,
      {
        known = lists.generate(150, function(i)
          return i % 5 == 0 and species[i]
        end),
      },
    },
    { wine, { groups = 4 } },
    { wine, { model = "pgmm:CUU", groups = 2 } },
  } do
    local options, seen = case[2], {}
    local plain = mixture.fit(case[1], options)
    function options.on_iteration(iteration, loglik)
      t.equal(iteration, #seen + 1)
      seen[iteration] = loglik
    end
    local watched = mixture.fit(case[1], options)
    t.equal(seen, watched.trace)
    t.equal({ watched.iterations, watched.loglik }, { #seen, seen[#seen] })
    t.equal({ watched.model, watched.factors or 0 }, { plain.model, plain.factors or 0 })
    t.near(watched.loglik, plain.loglik, 0.05)
  end
end)

t.test("on_iteration stops a run, and its error reaches the caller", function()
  local function third(iteration)
    return iteration == 3
  end
  local stopped = vvv { initial = species, on_iteration = third }
  t.equal(stopped.trace, vvv({ initial = species, max_iterations = 3 }).trace)
  t.equal({ stopped.iterations, stopped.converged }, { 3, false })
  local picked = mixture.fit(x, { groups = 3, on_iteration = third })
  t.equal({ picked.iterations, picked.model }, { 3, mixture.fit(x, { groups = 3 }).model })
  t.fails(function()
    vvv {
      groups = 2,
      on_iteration = function()
        error "enough"
      end,
    }
  end, "enough")
end)

t.test("acceleration reaches the textbook optimum in fewer iterations", function()
  local options = { model = "pgmm:UCC", factors = 1, initial = species, tolerance = 1e-7 }
  options.max_iterations = 100000
  local fast = mixture.fit(z, options)
  options.accelerate = false
  local slow = mixture.fit(z, options)
  t.near(fast.loglik, slow.loglik, 1e-4)
  assert(2 * fast.iterations < slow.iterations)
end)

t.test("a tolerance of 0 runs every iteration", function()
  t.equal(vvv({ initial = species, tolerance = 0, max_iterations = 200 }).iterations, 200)
end)

t.test("starts sets the effort, and seed the draws", function()
  local one, many = vvv { groups = 5, starts = 1 }, vvv { groups = 5, starts = 40 }
  t.equal({ one.starts, one.hits }, { 1, 1 })
  assert(many.starts >= 40 and many.hits < many.starts and many.loglik > one.loglik)
  local function trace(seed)
    return table.concat(vvv({ groups = 6, seed = seed }).trace, " ")
  end
  assert(trace(5) ~= trace(6))
  dpwb.seed(5)
  t.equal(trace(), trace(5))
end)

t.test("the criteria follow their formulas", function()
  local weights = lists.generate(150, function(i)
    return i % 3 == 0 and 2 or 1
  end)
  for n, options in pairs { [150] = {}, [200] = { row_weights = weights } } do
    options.model, options.groups = "EEE", 3
    local fit, m, certainty, entropy = mixture.fit(x, options), 2 + 3 * 4 + 10, 0, 0
    for i, row in ipairs(fit.posterior) do
      local weight = options.row_weights and weights[i] or 1
      certainty = certainty + weight * math.log(math.max(table.unpack(row)))
      for _, probability in ipairs(row) do
        entropy = entropy - (probability > 0 and weight * probability * math.log(probability) or 0)
      end
    end
    assert(certainty < -0.5)
    local bic = 2 * fit.loglik - m * math.log(n)
    t.near(fit, {
      count = n,
      parameter_count = m,
      bic = bic,
      icl = bic + 2 * certainty,
      icl_andrews = bic + certainty,
      aic = 2 * fit.loglik - 2 * m,
      sabic = 2 * fit.loglik - m * math.log((n + 2) / 24),
      entropy = entropy,
    }, 1e-8)
  end
end)

t.test("unstandardized, iris has the BIC and ICL that R's mclust 6.1 reports", function()
  local fit = mixture.fit(x, { model = "VEV", groups = 2, standardize = false })
  t.near({ fit.loglik, fit.bic, fit.icl }, { -215.726, -561.7285, -561.7289 }, 2e-3)
  t.contains(fit, "not standardized")
end)

t.test("a model's name is found in its family, and an ambiguous one is refused", function()
  local function named(options)
    options.groups = 1
    local fit = mixture.fit(x, options)
    return fit.family .. ":" .. fit.model
  end
  t.equal(named { model = "VVV" }, "mclust:VVV")
  t.equal(named { model = "CIIC" }, "teigen:CIIC")
  t.equal(named { model = "mmtfa:UUC" }, "mmtfa:UUC")
  t.equal(named { model = "UUC", family = "pgmm" }, "pgmm:UUC")
  for options, message in pairs {
    [{ model = "UUC" }] = 'ambiguous; write "pgmm:UUC" or "mmtfa:UUC"',
    [{ model = "vvv" }] = 'no model "vvv" in any family; did you mean "mclust:VVV"?',
    [{ model = "VVV", family = "pgmm" }] = 'no model "VVV" in pgmm; did you mean "mclust:VVV"?',
    [{ model = "XYZ", family = "mclust" }] = "its models are EII, VII,",
    [{ model = "V" }] = "model V is for one column, not 4",
  } do
    t.fails(function()
      named(options)
    end, message)
  end
end)

t.test("each of the classic six is its four-letter model", function()
  for short, long in ("CCC=CUIC CCU=CUIU UCC=UUIC UCU=UUIU UUC=UUUC UUU=UUUU"):gmatch "(%u+)=(%u+)" do
    local a = mixture.fit(x, { model = "mmtfa:" .. short, initial = species })
    local b = mixture.fit(x, { model = "mmtfa:" .. long, initial = species })
    t.equal({ a.model, b.model, a.bic }, { short, long, b.bic })
  end
end)

t.test("a request that cannot be met names its cause, at the caller's line", function()
  local function five()
    return 5
  end
  for options, message in pairs {
    [{ models = "VVV" }] = 'unknown option "models"; did you mean "model"?',
    [{ family = "mclus" }] = 'did you mean "mclust"?',
    [{ factors = 1 }] = 'option "factors" applies only to the families "pgmm" and "mmtfa"',
    [{ family = "pgmm", factors = 2 }] = "4 columns can support at most 1 factor",
    [{ model = "VVV", groups = 60 }] = "VVV with 60 groups is not estimable",
    [{ starts = 0 }] = 'option "starts" must be a whole number from 1 to 10000, not 0',
    [{ tolerance = -1 }] = 'option "tolerance" must be a number of at least 0',
    [{ initial = 3 }] = 'option "initial" must be labels, a posterior, a fit or a function',
    [{ initial = { 1, 2 } }] = 'option "initial" has 2 items, but the data has 150 rows',
    [{ initial = species, groups = 2 }] = 'has 3 groups, but option "groups" asks for 2',
    [{ initial = five }] = "must return labels, a posterior or a fit, not 5",
  } do
    t.fails(function()
      mixture.fit(x, options)
    end, "mixture_fit_test.lua", message)
  end
  t.fails(function()
    mixture.fit(dpwb.data.example "faithful", { family = "pgmm" })
  end, "a factor model needs at least 4 columns")
end)
