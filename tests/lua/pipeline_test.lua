-- dpwb cluster and dpwb predict in a shell pipeline, and with a Dirichlet-process mixture.
local dpwb = require "dpwb"
local json = require "dpwb.native.json"
local lists = require "dpwb.lists"
local t = require "testing"

local QUICK = "--models EEE --groups 3 --starts 1"
local DP = "--family dp --sweeps 100"
local iris = dpwb.data.example "iris"
iris:write_csv(t.file "iris.csv")

-- Runs in the scratch folder. Returns standard output, the status and standard error.
local function call(format, ...)
  local output, status =
    t.shell(("cd %s && $DPWB %s 2>errors"):format(t.file "", format:format(...)))
  return output, status, t.read(t.file "errors")
end

local function succeeds(...)
  local output, status, errors = call(...)
  t.equal(status, 0, errors)
  return output
end

local function refused(command, ...)
  local output, status, errors = call("%s", command)
  t.equal({ output, status }, { "", 2 }, errors)
  t.contains(errors, ...)
end

-- Null reads as false.
local function summary(...)
  return assert(json.decode(succeeds(...)))
end

local function read(name)
  return dpwb.data.read_csv(t.file(name))
end

t.test("--family dp gives a script's posterior, and its model predicts", function()
  local output = succeeds(
    "cluster iris.csv %s --seed 3 --truth Class --output o.csv --save m.json --table t.csv",
    DP
  )
  local posterior = dpwb.dp.mixture(iris:drop "Class", { sweeps = 100, seed = 3 })
  local ari = dpwb.metrics.ari(posterior.labels, iris:column "Class")
  t.contains(output, tostring(posterior), ("ARI %.3f"):format(ari), "Wrote m.json")
  local written, expected = read "o.csv", posterior:predict(iris)
  t.equal(written:column "label", posterior.labels)
  t.near(written:row(71).posterior_1, expected.posterior[71][1], 1e-9)
  for _, row in ipairs(read "t.csv") do
    t.equal(row.probability, posterior.group_probabilities[row.groups])
  end
  succeeds "predict m.json iris.csv --output p.csv"
  t.equal(read("p.csv"):column "label", expected.labels)
end)

t.test("a DP mixture of rows with gaps and categories has a report", function()
  local penguins = dpwb.data.example "penguins"
  penguins:write_csv(t.file "penguins.csv")
  succeeds("cluster penguins.csv %s --categorical Class --report r.html", DP)
  t.contains(
    t.read(t.file "r.html"),
    "Dirichlet-process",
    "344 rows",
    "How many groups there may be",
    "<img",
    "Gentoo"
  )
end)

t.test("a DP mixture counts rows by --weights", function()
  local weighted = iris:with("n", function(row)
    return row.Class == "setosa" and 3 or 1
  end)
  weighted:write_csv(t.file "n.csv")
  local output = succeeds "cluster n.csv --family dp --weights n --output o.csv --report r.html"
  local posterior = dpwb.dp.mixture(iris:drop "Class", { row_weights = weighted:column "n" })
  t.contains(output, tostring(posterior))
  t.contains(t.read(t.file "r.html"), "250 rows")
end)

t.test("a group without cells is described without a trait", function()
  local show = require "dpwb.cluster.show"
  t.equal(show.description({ { column = "x", strength = 0 } }, 0), "no one column")
end)

t.test("flags that do not apply to a DP mixture, or only to one, are refused", function()
  for _, flag in ipairs {
    "--known Class",
    "--groups 3",
    "--criterion bic",
    "--models EEE",
    "--factors 2",
    "--starts 2",
    "--noise",
    "--prior",
    "--counts 1",
    "--preprocess snv",
    "--no-standardize",
  } do
    refused(
      "cluster iris.csv --family dp " .. flag,
      flag:match "%S+" .. " does not go with --family dp"
    )
  end
  refused("cluster iris.csv --family dp,mclust", "no other family")
  refused("cluster iris.csv --sweeps 10", "--sweeps needs --family dp")
end)

t.test("--json has the same keys for every method, and the figures of a script", function()
  local fit = dpwb.mixture.fit(iris:drop "Class", { model = "EEE", groups = 3, starts = 1 })
  local grid = summary("cluster iris.csv %s --truth Class --json --quiet --output o.csv", QUICK)
  t.equal({ grid.method, grid.rows, grid.groups, grid.columns }, { "grid", 150, 3, fit.columns })
  t.equal(grid.left_out, { { name = "Class", reason = "the truth" } })
  t.equal({ grid.model.bic, grid.model.factors, grid.posterior }, { fit.bic, false, false })
  t.equal(grid.labels[2], { label = "2", rows = fit.sizes[2] })
  t.near(grid.truth.ari, dpwb.metrics.ari(fit.labels, iris:column "Class"), 1e-12)
  for method, words in pairs { vote = "", classifier = "--known Class", dp = DP } do
    local own = summary("cluster iris.csv %s --json", words)
    t.equal(own.method, method)
    t.equal(lists.sorted_keys(own), lists.sorted_keys(grid))
    assert(own[({ vote = "firmness", classifier = "validation", dp = "posterior" })[method]])
    for key in pairs(own) do
      t.contains(t.read "docs/command-line.md", "`" .. key .. "`")
    end
  end
end)

t.test("--json is valid for any text, and for figures that are no numbers", function()
  local name = 'a "b"\\\té'
  local odd = iris
    :with(name, iris:column "Sepal.Length")
    :drop("Sepal.Length")
    :with("total", function(row)
      return row["Petal.Length"] + row["Petal.Width"]
    end)
  odd:write_csv(t.file "odd\xff.csv")
  local own = summary("cluster odd\xff.csv %s --json", QUICK)
  t.equal({ own.file, own.columns[4] }, { "odd\\xFF.csv", name })
  t.equal(own.left_out[2], { name = "total", reason = "it follows from the other columns" })
  succeeds("cluster iris.csv %s --known Class --save m.json", QUICK)
  iris:with("Class", "other"):write_csv(t.file "other.csv")
  t.equal(summary("predict m.json other.csv --truth Class --json").truth.accuracy, false) -- 0 of 0
end)

t.test("predict --json counts the verdicts, and keeps standard output to itself", function()
  succeeds("cluster iris.csv %s --known Class --save m.json", QUICK)
  iris:take({ 1, 2, 51 }):with("Petal.Width", { 0.2, 9, 1.4 }):write_csv(t.file "batch.csv")
  local own = summary "predict m.json batch.csv --truth Class --json"
  t.equal(own.verdicts, {
    { verdict = "none of these", rows = 1 },
    { verdict = "setosa", rows = 1 },
    { verdict = "versicolor", rows = 1 },
  })
  t.near({ own.rows, own.level, own.truth.accuracy }, { 3, 0.01, 2 / 3 }, 1e-12)
  refused("predict m.json batch.csv --json --output -", "--json takes standard output")
  refused("cluster iris.csv --json --table /dev/stdout", "--table needs a file")
end)

t.test("--only-new writes the new columns alone", function()
  succeeds("cluster iris.csv %s --output all.csv --save m.json", QUICK)
  t.file("new.csv", succeeds("cluster all.csv %s --only-new --output -", QUICK))
  t.equal(read "new.csv", read("all.csv"):drop(iris:names()))
  t.equal(succeeds("predict m.json all.csv --only-new"):sub(1, 6), "label,")
  refused("cluster iris.csv --only-new", "--only-new needs --output")
end)

t.test("a class that looks like a number stays text, though there are outliers", function()
  local codes = { setosa = "1.0", versicolor = "2.0", virginica = "3.0" }
  iris
    :with("Class", function(row)
      return codes[row.Class]
    end)
    :write_csv(t.file "codes.csv")
  succeeds("cluster codes.csv %s --known Class --noise --output o.csv --only-new", QUICK)
  t.equal(read("o.csv"):row(1).label, "1.0")
end)

t.test("predict reads a model's covariates, each as its kind", function()
  local x = iris:select { "Sepal.Length", "Sepal.Width" }
  local with = iris:select("Petal.Width"):with("lot", function(_, i)
    return i % 2 == 0 and "01" or "02"
  end)
  local fit = dpwb.mixture.fit(x, { model = "EEE", groups = 2, covariates = with })
  fit:save(t.file "m.json")
  local lines = { "Sepal.Length,Sepal.Width,Petal.Width,lot", "5.5,3,0.7,01", "5.5,3,0.8,02" }
  t.file("batch.csv", table.concat(lines, "\n") .. "\n")
  succeeds "predict m.json batch.csv --output p.csv"
  local expected = fit:predict(dpwb.data.read_csv(t.file "batch.csv", { text = { "lot" } }))
  t.near(read("p.csv"):column "log_density", expected.log_density, 1e-8)
end)
