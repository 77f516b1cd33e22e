local dpwb = require "dpwb"
local launcher = require "launcher"
local testing = require "testing"
local test, equal, contains = testing.test, testing.equal, testing.contains

-- Four blocks and a bit, in files that end within blocks. One class, the missing cells and the far
-- row lie on the last rank alone.
local ROWS = 9001
local x, labels = dpwb.data.simulate { rows = ROWS, columns = 3, groups = 3, seed = 5 }
local whole = x:with("Class", function(_, i)
  return i > 8950 and "7" or "kind " .. labels[i]
end)
  :with("V1", function(row, i)
    return row.V1 + (i == 8990 and 60 or 0)
  end)
  :with("score", function(row)
    return math.floor(row.V2 + math.random())
  end)
  :with("holed", function(row, i)
    return i > 8800 and i % 2 == 0 and 0 / 0 or row.V3 + math.random()
  end)
  :with("known", function(row, i)
    return (i % 50 == 0 or i > 8990) and row.Class
  end)
  :with("weight", function(_, i)
    return i % 3
  end)
local ALL, PARTS = testing.file "all.csv", {}
whole:write_csv(ALL)
for i, range in ipairs { { 1, 3000 }, { 3001, 3100 }, { 3101, ROWS } } do
  PARTS[i] = testing.file(("part%d.csv"):format(i))
  whole:take(dpwb.range(table.unpack(range))):write_csv(PARTS[i])
end

local READ = 'local frame = dpwb.data.read_csv({ "%s" }, { distributed = true }); '
local SHOW = [[
local x = frame:select { "V1", "V2", "V3" }
local function show(result, score, rows)
  print(result, ("%a"):format(score))
  frame:select("V1"):with("label", (rows or result).labels):write_csv "-"
end
]]

-- Asserts that 1, 2 and 3 ranks print what a plain frame of the same rows does.
local function as_plain(script, plain_path, paths)
  local plain = ("local frame = dpwb.data.read_csv %q; "):format(plain_path or ALL)
  local expected, notes, status = launcher.run(1, plain .. SHOW .. script)
  equal(status, 0, notes)
  local found =
    launcher.same_output(READ:format(table.concat(paths or PARTS, '", "')) .. SHOW .. script)
  launcher.equal_text(found, expected)
  return found
end

test("a distributed frame reads, prints and writes as a plain one", function()
  local output = as_plain [[
frame:write_csv "copy.csv"
io.write(io.open("copy.csv"):read "a")
print(frame, #frame, frame:row(8999), frame:column("V2")[4097], x:standardize())
x:with("index", function(_, i) return i end):write_csv "-"]]
  contains(output, testing.read(ALL))
end)

test("covariates, bootstraps and tests give the same bits on a distributed frame", function()
  local output = as_plain [[
local own = frame:select { "V2", "V3" }
local options = { model = "EEI", groups = 2, starts = 1, covariates = frame:select { "holed", "Class" } }
local fit = dpwb.mixture.fit(own, options)
print(fit, ("%a"):format(fit.loglik))
fit:bootstrap(own, { replicates = 6, method = "parametric" }):frame():write_csv "-"
fit:relate(frame, { "score", "known" }, { replicates = 6 }).means:write_csv "-"
dpwb.mixture.grid(own, { models = "EEI", groups = 2, starts = 1 }):table({ replicates = 4, starts = 1 }):write_csv "-"]]
  contains(output, "Log odds", "slope,Class = kind 2", "relative_entropy")
end)

test("a prior and held values give the same bits on a distributed frame", function()
  local output = as_plain [[
local fixed = { mean = { false, { 1, 0, 3 } }, weight = { 0.4, 0.6 } }
local options = { model = "VEV", prior = true, fixed = fixed, starts = 1, max_iterations = 10 }
local fit = dpwb.mixture.fit(frame:select { "V1", "score", "holed" }, options)
print(fit, ("%a %a"):format(fit.loglik, fit.prior.variance[3]))]]
  contains(output, "held at given values")
end)

test("dpwb.cluster gives the same groups, outliers and words on a distributed frame", function()
  local options = '{ family = "mclust", row_weights = frame:column "weight" }'
  local output = as_plain(([[
local found = dpwb.cluster(frame:select { "V1", "V2", "Class" }, %s)
show(found, found.fit.loglik)]]):format(options))
  contains(output, "Class lines up")
end)

test("EM on a distributed frame has the bits of EM on a plain one", function()
  as_plain [[
local grid = dpwb.mixture.grid(x, { models = { "VVV", "EII" }, groups = { 2, 3 }, starts = 2 })
print(grid:frame { truth = frame:column "Class" })
local fit = grid:best()
show(fit, fit.loglik)
print(fit.posterior[5000][2], dpwb.metrics.ari(fit.labels, frame:column "Class"))
fit:predict(frame):frame():write_csv "-"
local holed = frame:select { "V1", "V2", "score", "holed" }
fit = dpwb.mixture.fit(holed, {
  family = "mmtfa", model = "UUU", groups = 3, factors = 1, max_iterations = 4,
  initial = fit.labels, row_weights = frame:column "weight",
})
show(fit, fit.loglik)
fit:impute(holed):write_csv "-"
fit = dpwb.mixture.fit(x, { model = "EEE", known = frame:column "known", starts = 1 })
show(fit, fit.loglik)
fit = dpwb.mixture.fit(frame:select { "V1", "V2", "V3", "score" }, {
  model = "pgmm:CUU", factors = 1, known = frame:column "Class", continuous = "all",
})
show(fit, fit.loglik)
print(pcall(dpwb.mixture.fit, x:with("again", x:standardize():column "V2")))]]
end)

test("a grid of many rows leaves the same cells unfinished, and finishes them alike", function()
  local path = testing.file "tall.csv"
  dpwb.data.simulate({ rows = 17000, columns = 2, groups = 3, seed = 1 }):write_csv(path)
  local script = [[
local grid = dpwb.mixture.grid(frame, { models = { "VVV", "EII" }, groups = { 1, 2, 3 }, starts = 1 })
grid:frame():write_csv "-"
print(("%a"):format(grid:best("bic", { groups = 2 }).loglik))]]
  local expected = launcher.run(1, ("local frame = dpwb.data.read_csv %q; "):format(path) .. script)
  contains(expected, "unfinished")
  launcher.equal_text(launcher.same_output(READ:format(path) .. script), expected)
end)

test("a fit with noise has the same bits, though its wild cell is on one rank", function()
  local output = as_plain [[
local wild = frame:select { "V1", "V2", "holed" }:with("V1", function(row, i)
  return i == 8990 and 1e10 or row.V1
end)
local fit = dpwb.mixture.fit(wild, {
  model = "VVV", groups = 3, noise = true, starts = 2, row_weights = frame:column "weight",
})
show(fit, fit.loglik)
print(("%a"):format(fit.noise.log_volume), "row 8990 is " .. fit.labels[8990])
fit:predict(wild):frame():write_csv "-"]]
  contains(output, "row 8990 is outlier")
end)

test("categories, counts and heaps have the same bits, though a level is on one rank", function()
  local output = as_plain [[
local mixed = frame:select { "Class", "V1", "holed", "weight" }
  :with("visits", function(row) return math.floor(math.abs(3 * row.V1)) end)
  :with("dose", function(_, i) return math.max(frame:column("V2")[i], 0) end)
local options = { categorical = { "Class", "weight" }, counts = "visits", heaps = true, noise = true }
options.model, options.groups, options.starts, options.max_iterations = "VVV", 3, 1, 10
local fit = dpwb.mixture.fit(mixed, options)
show(fit, fit.loglik)
fit:predict(mixed):frame():write_csv "-"
fit:impute(mixed:with("Class", frame:column "known")):write_csv "-"
local classes = dpwb.mixture.fit(frame:select { "Class", "known", "weight" }, {
  categorical = "all", groups = 2, starts = 1, max_iterations = 10,
})
show(classes, classes.loglik)]]
  contains(output, "Class = 7", "dose = 0", "LCA with 2 groups")
end)

test("powers on a distributed frame have the bits of those on a plain one", function()
  as_plain [[
local holed = frame:select { "V1", "V2", "holed" }
local options = { model = "VVV", groups = 3, starts = 2, row_weights = frame:column "weight" }
options.transform = "power"
local fit = dpwb.mixture.fit(holed, options)
show(fit, fit.loglik)
fit:impute(holed):write_csv "-"
fit = dpwb.mixture.fit(holed, { model = "EEE", initial = fit })
show(fit, fit.loglik)]]
end)

test("DP-means and the variational method have the bits that they have on a plain frame", function()
  local output = as_plain [[
local means = dpwb.dp.means(x, { lambda = 40 })
show(means, means.objective)
means = dpwb.dp.means(x, { groups_hint = 4, metric = "euclidean", max_iterations = 3 })
show(means, means.objective, means:predict(x))
print(pcall(dpwb.dp.means, x, { lambda = 0.5, max_groups = 9 }))
local holed = frame:select { "V1", "V2", "holed" }
means = dpwb.dp.means(holed, { groups_hint = 3, max_iterations = 4 })
show(means, means.objective, means:predict(holed))
local posterior = dpwb.dp.mixture(frame:select { "V1", "V3", "score" }, { method = "variational" })
show(posterior, posterior.bound)
print(posterior:predict(frame).log_density)
posterior = dpwb.dp.mixture(holed, { method = "variational", covariance = "factor" })
show(posterior, posterior.bound)
posterior = dpwb.dp.mixture(frame:select { "V1", "score" }, { method = "variational", prior = {} })
show(posterior, posterior.bound)]]
  contains(output, "more than 9 clusters")
end)

test("ranks without rows take part", function()
  as_plain(
    [[
local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 2, starts = 1 })
show(fit, fit.loglik)
fit = dpwb.mixture.fit(x, { model = "VVV", initial = fit, max_iterations = 2 })
show(fit, fit.loglik)
print(dpwb.dp.means(x, { groups_hint = 3 }))]],
    PARTS[2],
    { PARTS[2] }
  )
end)

test("a grid's checkpoint serves a distributed frame on any number of ranks", function()
  local script = READ:format(ALL)
    .. 'print(dpwb.mixture.grid(frame:select "V2", { groups = 2, starts = 1, checkpoint = "saved" }))'
  local expected, _, _, folder = launcher.run(3, script)
  contains(expected, "9,001 rows")
  equal(launcher.run(2, script, { folder = folder }), expected)
end)

test("whatever cannot run on a distributed frame says so", function()
  local output = launcher.same_output(READ:format(ALL) .. SHOW .. [[
for _, refused in ipairs {
  function() frame:take(1) end,
  function() frame:sort "V1" end,
  function() frame:filter(function() return true end) end,
  function() frame:append(frame) end,
  function() frame:summarize { by = "Class" } end,
  function() dpwb.metrics.silhouette(x, frame:column "Class") end,
  function() dpwb.dp.means(x, { lambda = 40, method = "search" }) end,
  function() dpwb.dp.means(x, { lambda = 40, metric = "manhattan" }) end,
  function() dpwb.dp.mixture(x, { method = "gibbs" }) end,
} do
  print(select(2, pcall(refused)))
end]])
  equal(select(2, output:gsub("script.lua:%d+: [^\n]* on a distributed frame", "")), 9, output)
  local _, notes, status =
    launcher.run(2, READ:format(ALL) .. "dpwb.map({ 1, 2 }, function() return frame:row(1)[1] end)")
  equal(status, 1)
  contains(notes, "an item of dpwb.map stays on one rank")
end)

test("files that do not belong together are refused on every rank", function()
  local numbers = testing.file("numbers.csv", "a,b\n1,2\n3,5\n")
  local script = ""
  for _, other in ipairs {
    testing.file("words.csv", "a,b\n1,x\n2,y\n"),
    testing.file("wider.csv", "a,b,c\n1,2,3\n"),
    testing.file "absent.csv",
  } do
    local line = "print(pcall(dpwb.data.read_csv, { %q, %q }, { distributed = true }))\n"
    script = script .. line:format(numbers, other)
  end
  contains(launcher.same_output(script), '"b" holds text in', 'has a column "c"', "cannot read")
end)
