-- Columns that follow from others are left out, and no other column is.
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local t = require "testing"

local mixture, normal = dpwb.mixture, dpwb.random.normal
local iris = dpwb.data.example("iris"):numeric()

local function columns_of(x, options)
  options = options or {}
  options.model, options.groups = "EII", 1
  return mixture.fit(x, options).columns
end

local function written(format, row)
  for j, value in ipairs(row) do
    row[j] = tonumber(format:format(value))
  end
  return row
end

local function with_total(x)
  return x:with("total", function(row)
    return row[1] + row[2] + row[3]
  end)
end

t.test("a total or a copy gives the fit of the other columns, in every family", function()
  local x = with_total(iris):with("inches", function(row)
    return 3 - row[2] / 2.54
  end)
  for _, model in ipairs { "VVV", "EEI", "teigen:UUUU", "pgmm:UUU" } do
    local options = { model = model, groups = 3 }
    local fit, plain = mixture.fit(x, options), mixture.fit(iris, options)
    t.equal({ fit.columns, fit.loglik, fit.labels }, { iris:names(), plain.loglik, plain.labels })
  end
end)

t.test("a total is the one to go, wherever it stands", function()
  t.equal(columns_of(with_total(iris):select { 5, 1, 2, 3, 4 }), iris:names())
end)

t.test("of overlapping relations, the last columns go", function()
  local x = lists.generate(120, function(i)
    local fat, protein = 10 + 5 * (i % 2) + normal(), 3 + 2 * (i % 2) + normal() / 2
    return written("%.1f", { fat, protein, 100 - fat - protein, 37 * fat + 17 * protein })
  end)
  t.equal(columns_of(x), { "V1", "V2" })
end)

t.test("such a fit takes rows with all their columns, also by position and once saved", function()
  local rows, path =
    lists.generate(150, function(i)
      local row = iris:row(i)
      return { row[1], row[1] + row[2] + row[3], row[2], row[3] }
    end), t.file "total.json"
  local fit = mixture.fit(rows, { model = "VVV", groups = 2 })
  fit:save(path)
  t.equal(fit:predict(rows).labels, fit.labels)
  t.equal(mixture.load(path):predict(rows[150]).labels[1], fit.labels[150])
end)

t.test("there is one note, however many fits", function()
  local script = [[local d = require "dpwb"
    for _ = 1, 3 do
      local x = d.data.example("faithful"):with("twice", function(row) return 2 * row[1] end)
      d.mixture.fit(x, { groups = 1 })
    end]]
  local output = t.shell("$DPWB run " .. t.file("note.lua", script) .. " 2>&1")
  t.equal(output, "Left out (given by the other columns): twice\n")
end)

t.test("the last of 150 fractions goes, exact or written to some digits", function()
  for _, format in ipairs { "%.17g", "%.6g", "%.5f" } do
    local x = lists.generate(400, function()
      local row, sum = {}, 0
      for j = 1, 150 do
        row[j] = math.exp(normal() / 2)
        sum = sum + row[j]
      end
      for j = 1, 150 do
        row[j] = row[j] / sum
      end
      return written(format, row)
    end)
    local kept = columns_of(x)
    t.equal({ #kept, kept[#kept] }, { 149, "V149" }, format)
  end
end)

t.test("a copy goes from a table with more columns than rows", function()
  local x = t.matrix(10, 3000, function()
    return normal()
  end)
  for _, row in ipairs(x) do
    row[3000] = 1.8 * row[7] + 32
  end
  t.equal(#columns_of(x), 2999)
end)

t.test("a column that breaks the relation in a few rows stays", function()
  for _, gap in ipairs { 3, 0.01 } do -- far, and by one step of the rounding
    for _, count in ipairs { 1000, 30000 } do
      local x = lists.generate(count, function(i)
        local row = written("%.2f", { 10 * normal(), normal() })
        row[3] = row[1] + (i % 1000 == 17 and gap or 0)
        return written("%.2f", row)
      end)
      t.equal(#columns_of(x), 3)
    end
  end
end)

t.test("rows without weight, missing cells and a wild row hide no total", function()
  local weights = {}
  local x = lists.generate(300, function(i)
    local a, b = normal() * (i == 9 and 1e6 or 1), normal()
    weights[i] = i == 5 and 0 or 1
    return { i == 3 and 0 / 0 or a, b, i == 5 and 99 or a + b, normal() }
  end)
  t.equal(columns_of(x, { row_weights = weights }), { "V1", "V2", "V4" })
  t.equal(#columns_of(x), 4)
end)

t.test(
  "a smooth spectrum stays whole and is fitted, though some of it is down to its rounding",
  function()
    local x = lists.generate(130, function(i)
      local row, level, slope = {}, normal() + i % 2 * 6, normal()
      for j = 1, 60 do
        row[j] = level + slope * math.sin(j / 20) + (j % 4 > 0 and 2e-4 * normal() or 0)
      end
      return written("%.4f", row)
    end)
    t.equal(#mixture.fit(x, { model = "EEE", groups = 2 }).columns, 60)
  end
)

t.test("coarse columns that merely agree stay", function()
  local x = lists.generate(200, function()
    local trait = normal()
    return written("%.0f", { trait + normal() / 4, trait + normal() / 4, trait + normal() / 4 })
  end)
  t.equal(#columns_of(x), 3)
end)

t.test("variable selection leaves a total out too", function()
  local options = { groups = { 1, 2, 3 }, models = "EEE" }
  local found = mixture.select_variables(with_total(iris), options)
  t.equal(found.variables, mixture.select_variables(iris, options).variables)
end)
