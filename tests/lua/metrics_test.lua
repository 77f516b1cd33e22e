local dpwb = require "dpwb"
local t = require "testing"

local metrics = dpwb.metrics

local function from_cross_table(counts)
  local a, b = {}, {}
  for i, row in ipairs(counts) do
    for j, count in ipairs(row) do
      for _ = 1, count do
        a[#a + 1], b[#b + 1] = i, j
      end
    end
  end
  return a, b
end

t.test("pair counts are exact past 64 bits", function()
  t.near(metrics.ari(from_cross_table { { 90000, 10000 }, { 10000, 90000 } }), 0.639998200, 1e-9)
  t.near(metrics.ari(from_cross_table { { 50000, 50000 }, { 50000, 50000 } }), -1 / 199998, 1e-20)
end)

t.test("independent halves", function()
  local a, b = { 1, 1, 2, 2 }, { "x", "y", "x", "y" }
  local found = { metrics.ari(a, b), metrics.rand(a, b), metrics.nmi(a, b), metrics.vi(a, b) }
  t.near(found, { -0.5, 1 / 3, 0, 2 * math.log(2) }, 1e-15)
end)

t.test("the same partition agrees fully, however trivial", function()
  local singletons = dpwb.random.shuffle(200000)
  for _, pair in ipairs {
    { singletons, dpwb.random.shuffle(200000) },
    { { 1, 1 }, { 7, 7 } },
    { { 1 }, { 2 } },
  } do
    local a, b = pair[1], pair[2]
    t.equal(
      { metrics.ari(a, b), metrics.rand(a, b), metrics.nmi(a, b), metrics.vi(a, b) },
      { 1, 1, 1, 0 }
    )
    t.equal(metrics.matched_error_rate(a, b), 0)
  end
  t.equal(
    { metrics.ari({ 1, 2, 3 }, { 1, 1, 1 }), metrics.nmi({ 1, 2, 3 }, { 1, 1, 1 }) },
    { 0, 0 }
  )
end)

t.test("wine scores as in scikit-learn", function()
  local wine, bands = dpwb.data.example "wine", {}
  local classes = wine:column "Class"
  for i, proline in ipairs(wine:column "Proline") do
    bands[i] = proline // 300
  end
  t.near(metrics.ari(classes, bands), 0.27196090827902697, 1e-14)
  t.near(metrics.rand(classes, bands), 0.6867898178124802, 1e-14)
  t.near(metrics.nmi(classes, bands), 0.3881910360117293, 1e-14)
  t.near(metrics.silhouette(wine:numeric(), classes), 0.27979260854974736, 1e-12)
  t.near(
    metrics.silhouette(wine:numeric(), classes, { standardize = false }),
    0.20008297907807432,
    1e-12
  )
end)

t.test("different lengths and missing labels are errors", function()
  for _, name in ipairs { "ari", "rand", "nmi", "vi", "confusion", "accuracy", "matched_error_rate" } do
    t.fails(function()
      metrics[name]({ 1, 2 }, { 1, 2, 3 })
    end, "metrics_test.lua:", "the first has 2, the second 3")
    t.fails(function()
      metrics[name]({ 1, 2 }, { "a", false })
    end, "item 2 of the second labels is missing")
  end
end)

t.test("the cross-table is sorted, and prints", function()
  local crossed = metrics.confusion({ "b", "a", "b", "b" }, { 10, 2, 2, 10 })
  t.equal(
    { crossed.rows, crossed.columns, crossed.counts },
    { { "a", "b" }, { 2, 10 }, { { 1, 0 }, { 1, 2 } } }
  )
  t.equal(tostring(crossed), "   2  10\na  1   0\nb  1   2")
  t.equal(crossed:frame():row(2), { "b", 1, 2 })
end)

t.test("accuracy takes labels as they are", function()
  t.equal(metrics.accuracy({ "a", "b", "c", "c" }, { "b", "b", "a", "c" }), 0.5)
  t.equal(metrics.accuracy({ 1, 2 }, { 2.0, 2.0 }), 0.5)
end)

local function best_by_trying_all(counts, row, is_used)
  if row > #counts then return 0 end
  local best = best_by_trying_all(counts, row + 1, is_used)
  for j, count in ipairs(counts[row]) do
    if not is_used[j] then
      is_used[j] = true
      best = math.max(best, count + best_by_trying_all(counts, row + 1, is_used))
      is_used[j] = false
    end
  end
  return best
end

t.test("the matching is the best of all relabellings", function()
  math.randomseed(3)
  for _ = 1, 300 do
    local counts, columns = {}, math.random(6)
    for i = 1, math.random(6) do
      counts[i] = {}
      for j = 1, columns do
        counts[i][j] = math.max(i + j == 2 and 1 or 0, math.random(-4, 9))
      end
    end
    local a, b = from_cross_table(counts)
    t.near(metrics.matched_error_rate(a, b), 1 - best_by_trying_all(counts, 1, {}) / #a, 1e-15)
  end
end)

t.test("silhouette widths by hand, with a lone row and with ties", function()
  local raw = { standardize = false }
  local widths = metrics.silhouette_widths({ 1e9, 1e9 + 2, 1e9 + 10 }, { 1, 1, 2 }, raw)
  t.near(widths, { 8 / 10, 6 / 8, 0 }, 1e-15)
  t.equal(metrics.silhouette({ 5, 5, 5, 5 }, { 1, 1, 2, 2 }, raw), 0)
  t.fails(function()
    metrics.silhouette({ 1, 2 }, { 1, 1 })
  end, "at least two groups")
end)

local function width_by_hand(rows, labels, i)
  local sums, sizes = {}, {}
  for k, other in ipairs(rows) do
    local square = 0
    for j, value in ipairs(rows[i]) do
      square = square + (value - other[j]) ^ 2
    end
    sums[labels[k]] = (sums[labels[k]] or 0) + math.sqrt(square)
    sizes[labels[k]] = (sizes[labels[k]] or 0) + 1
  end
  local own, nearest = sums[labels[i]] / (sizes[labels[i]] - 1), math.huge
  for label, sum in pairs(sums) do
    if label ~= labels[i] then nearest = math.min(nearest, sum / sizes[label]) end
  end
  return (nearest - own) / math.max(nearest, own)
end

-- Inner products would lose all digits here: the rows of either half differ in the ninth.
t.test("widths are exact for near rows far from the centre, in groups of any size", function()
  local rows, labels = {}, {}
  for i = 1, 421 do
    rows[i], labels[i] = {}, i % 4 > 0 and (i % 4 == 1 and 30 or 5) or i % 52
    for j = 1, 35 do
      rows[i][j] = (i % 2 == 0 and 1e9 or -1e9) + math.random(8)
    end
  end
  local widths = metrics.silhouette_widths(rows, labels, { standardize = false })
  for i = 1, #rows, 3 do
    t.near(widths[i], width_by_hand(rows, labels, i), 1e-12)
  end
end)

t.test("the silhouette depends on neither the threads nor the kernels", function()
  local script = t.file(
    "silhouette.lua",
    [[
local dpwb = require "dpwb"
print(("%.17g"):format(dpwb.metrics.silhouette(dpwb.data.simulate { rows = 1001, columns = 3 })))]]
  )
  local function run(environment, threads)
    return tonumber(
      (t.shell(('%s "$DPWB" run --threads %d %s'):format(environment, threads, script)))
    )
  end
  local alone = assert(run("", 1))
  t.equal(run("", 3), alone)
  t.near(run("DPWB_ARCH=baseline", 1), alone, 1e-13)
end)

t.test("a silhouette is the same in any unit", function()
  for _, unit in ipairs { 1e-170, 1, 1e170 } do
    local x = { 0, unit, 4 * unit, 5 * unit }
    local widths = dpwb.metrics.silhouette_widths(x, { 1, 1, 2, 2 }, { standardize = false })
    t.near(widths, { 7 / 9, 5 / 7, 5 / 7, 7 / 9 }, 1e-12)
  end
end)
