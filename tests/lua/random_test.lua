local dpwb = require "dpwb"
local t = require "testing"

local random = dpwb.random
local MANY = { count = 20000 }

-- The Kolmogorov-Smirnov test at level 0.001.
local function follows(draws, distribution)
  local sorted, distance = dpwb.data.frame(draws):sort(1):column(1), 0
  for i, value in ipairs(sorted) do
    distance = math.max(distance, math.abs(distribution(value) - (i - 0.5) / #sorted))
  end
  t.near(distance, 0, 1.95 / math.sqrt(#sorted))
end

local function fraction(draws, test)
  local count = 0
  for _, value in ipairs(draws) do
    count = count + (test(value) and 1 or 0)
  end
  return count / #draws
end

t.test("draws follow their laws", function()
  follows(random.uniform(-1, 3, MANY), function(x)
    return (x + 1) / 4
  end)
  follows(random.t(1, MANY), function(x)
    return 0.5 + math.atan(x) / math.pi
  end)
  follows(random.gamma(2, 3, MANY), function(x)
    return 1 - (1 + x / 3) * math.exp(-x / 3)
  end)
  follows(random.beta(2, 1, MANY), function(x)
    return x * x
  end)
  local normal = dpwb.data.frame(random.normal { mean = 10, sd = 2, count = 20000 })
  t.near(normal:summarize({ statistics = { "mean", "sd" } }):row(1), { 20000, 10, 2 }, 0.05)
end)

t.test("tiny shapes stay right", function()
  -- Beta(a, 1) has the distribution function x^a, and Gamma(a) nearly so for small x.
  for _, draws in ipairs { random.beta(0.001, 1, MANY), random.gamma(0.001, MANY) } do
    local tiny = fraction(draws, function(x)
      return x < 1e-200
    end)
    t.near(tiny, 1e-200 ^ 0.001, 0.012)
  end
  local high = fraction(random.beta(1e-8, 3e-8, MANY), function(x)
    return x > 0.5
  end)
  t.near(high, 0.25, 0.012)
  local first = fraction(random.dirichlet({ 2e-9, 1e-9, 1e-9 }, MANY), function(weights)
    t.near(weights[1] + weights[2] + weights[3], 1, 1e-15)
    return weights[1] > 0.5
  end)
  t.near(first, 0.5, 0.012)
end)

t.test("every order of a shuffle is as likely, and the original stays", function()
  local items, counts = { "a", "b", "c" }, {}
  for _ = 1, 6000 do
    local order = table.concat(random.shuffle(items))
    counts[order] = (counts[order] or 0) + 1
  end
  for _, order in ipairs { "abc", "acb", "bac", "bca", "cab", "cba" } do
    t.near(counts[order], 1000, 110)
  end
  t.equal(items, { "a", "b", "c" })
  t.equal(random.shuffle(dpwb.data.frame(items)):sort(1):column(1), items)
end)

t.test("calls continue the run's stream, unless they have a seed", function()
  local first, second = random.normal(), random.normal()
  assert(first ~= second)
  dpwb.seed(1)
  t.equal(random.gamma(2, { seed = 5 }), random.gamma { shape = 2, seed = 5 })
  t.equal({ random.normal(), random.normal(0, 1) }, { first, second })
end)

t.test("bad parameters are named", function()
  local cases = {
    { random.gamma, { -1 }, '"shape" must be a number above 0, not -1' },
    { random.beta, { 1 }, '"b" is needed' },
    { random.t, { 3, 100 }, "count = n" },
    { random.normal, { 100 }, "count = n" },
    { random.normal, { { count = 2 }, 5 }, '"mean" must be a number' },
    { random.uniform, { 2, 1 }, "low must be below high" },
    { random.dirichlet, { { 1, 0 } }, "item 2 of the alphas" },
  }
  for _, case in ipairs(cases) do
    t.fails(function()
      case[1](table.unpack(case[2]))
    end, "random_test.lua:", case[3])
  end
end)

t.test("nil for the first parameter takes its default, and keeps the second", function()
  t.equal(random.normal(nil, 0), 0)
  local options = { count = 5, seed = 3 }
  t.equal(random.uniform(nil, 10, options), random.uniform(0, 10, options))
end)
