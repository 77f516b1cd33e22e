-- The number columns that count as categories or have heaps, though no option names them.
local dpwb = require "dpwb"
local t = require "testing"

local mixture, ari, normal = dpwb.mixture, dpwb.metrics.ari, dpwb.random.normal

local function three_groups(further)
  local labels = {}
  local x = t.matrix(450, 3, function(i, j)
    labels[i] = i % 3
    return j == 3 and further(i) or normal() + (i % 3 == j and 8 or 0)
  end)
  return dpwb.data.frame(x), labels
end

t.test("a column of two values is categories, with its expected value as its mean", function()
  local x, labels = three_groups(function()
    return math.random() < 0.3 and 5 or 2
  end)
  x = x:select { 1, 3, 2 }
  local fit = mixture.grid(x):best()
  t.equal({ fit.groups, ari(fit.labels, labels), fit.columns }, { 3, 1, { "V1", "V3", "V2" } })
  for _, own in ipairs(fit.components) do
    local high = own.probabilities.V3[5]
    t.near(
      { own.mean[2], own.covariance[2] },
      { 2 + 3 * high, { 0, 9 * high * (1 - high), 0 } },
      1e-9
    )
  end
  t.equal(mixture.fit(x, { groups = 1, continuous = "V3" }).components[1].probabilities, nil)
end)

t.test("a heap neither wins as a group nor bends the others", function()
  for value, further in pairs {
    [0] = function()
      return math.random() < 0.4 and 0 or 5 + normal()
    end,
    [-999] = function()
      return math.random() < 0.03 and -999 or 5 + normal()
    end,
    [3.5] = function()
      return math.max(3.5, 5 + normal())
    end,
    [0.25] = function(i)
      return i % 3 == 0 and 0.25 or math.floor(50 + 10 * normal()) / 10
    end,
  } do
    local x, labels = three_groups(further)
    local fit = mixture.grid(x, { heaps = true, groups = dpwb.range(1, 5) }):best()
    t.equal({ fit.groups, ari(fit.labels, labels), fit.levels.V3 }, { 3, 1, { value } })
    t.equal(fit:predict(x).labels, fit.labels)
    for _, own in ipairs(fit.components) do
      if not own.unmeasured then t.near(own.mean[3], 5, 0.4) end
    end
  end
end)

t.test("rounding, ratings and repeated rows are no heaps", function()
  local iris, wine = dpwb.data.example("iris"):numeric(), dpwb.data.example("wine"):numeric()
  local ratings = t.matrix(2000, 3, function()
    return math.max(1, math.min(7, math.floor(5.5 + 1.3 * normal())))
  end)
  local repeated = wine:append(wine):append(wine):append(wine):append(wine)
  local salaries = {}
  for i = 1, 400 do
    local salary = 90000 + 15000 * normal()
    salaries[i] = i % 4 == 0 and salary // 1000 * 1000 or salary // 1
  end
  for _, x in ipairs {
    iris,
    wine,
    ratings,
    salaries,
    repeated,
    dpwb.data.example("penguins"):numeric(),
  } do
    t.equal(next(mixture.fit(x, { heaps = true, groups = 1, model = "EEI" }).levels), nil)
  end
end)
