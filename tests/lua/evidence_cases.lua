-- Two clear groups in every kind of column, and options that read them in every way.
local dpwb = require "dpwb"
local t = require "testing"

local cases = {}

local function group(weight, shift, yes, visits)
  local loadings = { { 0.9 }, { 0.7 }, { -0.6 }, { 0.5 } }
  local mean = { 20 + shift, 20 - shift, 20 + shift, 20 }
  return {
    weight = weight,
    mean = mean,
    loadings = loadings,
    noise = { 0.5, 0.6, 0.7, 0.8 },
    probabilities = {
      answer = { no = 1 - yes, yes = yes },
      colour = { blue = 0.8 * yes, green = 0.2, red = 0.8 * (1 - yes) },
      grade = { [2] = yes, [5] = 1 - yes },
    },
    counts = { visits = { mean = visits, dispersion = 0.2 } },
  }
end

local ROWS = 240
local truth = dpwb.mixture.new { components = { group(0.65, 0, 0.1, 2), group(0.35, 4, 0.9, 9) } }
local all, labels = truth:sample(ROWS, { seed = 3 })
local numbers = all:select { "V1", "V2", "V3", "V4" }
local noise = dpwb.random.normal(0, 1, { count = ROWS, seed = 4 })

local function list(item)
  local items = {}
  for i = 1, ROWS do
    items[i] = item(i)
  end
  return items
end

local gapped = numbers:with("V2", function(row, i)
  return i % 5 == 0 and 0 / 0 or row.V2
end)
local heaped = numbers:with("V4", function(row, i)
  return i % 4 == 0 and 0 or i % 23 == 0 and 0 / 0 or row.V4
end)
local wild = numbers:with("V4", function(row, i)
  return row.V4 + (i % 30 == 0 and i / 10 * (-1) ^ (i // 30) or 0)
end)
local weights = list(function(i)
  return i % 3 * 0.75
end)
local known = list(function(i)
  return i % 4 == 0 and ({ "big", "small" })[labels[i]]
end)
local covariates = dpwb.data.frame {
  age = list(function(i)
    return i % 40 == 0 and 0 / 0 or 40 + 5 * labels[i] + 8 * noise[i]
  end),
  site = list(function(i)
    return "site " .. i % 3
  end),
}

local TEXT = { "answer", "colour" }

-- Each has a name, data and options.
cases.all = {
  { "full covariances", numbers, { model = "VVV" } },
  { "spheres", numbers, { model = "VII" } },
  { "one column", numbers:select "V1", { model = "V" } },
  { "t tails", numbers, { model = "teigen:UIUU" } },
  { "factors", numbers, { model = "pgmm:CUU", factors = 1 } },
  { "t factors", numbers, { model = "mmtfa:UUUC", factors = 1 } },
  { "missing cells", gapped, { model = "EEV" } },
  { "classes", all:select { "answer", "colour", "grade" }, { categorical = "all" } },
  { "counts", all:select { "visits", "answer" }, { counts = "visits", categorical = "answer" } },
  { "mixed", all, { model = "EEE", categorical = TEXT, counts = "visits" } },
  {
    "mixed factors",
    all,
    { model = "pgmm:CCU", factors = 1, categorical = TEXT, counts = "visits" },
  },
  { "heaps", heaped, { model = "EEE", heaps = true } },
  { "noise", wild, { model = "EEE", noise = true } },
  { "a given volume", wild, { model = "EEI", noise = { volume = 1e5 } } },
  { "powers", numbers:with("grade", all:column "grade"), { model = "EEE", transform = "power" } },
  { "a prior", numbers, { model = "VVV", prior = true } },
  { "held values", numbers, { model = "teigen:CCCC", fixed = { df = 8 } } },
  { "row weights", numbers, { model = "EEE", row_weights = weights } },
  { "known classes", numbers, { model = "EEE", known = known } },
  { "covariates", gapped, { model = "EEE", covariates = covariates, noise = true } },
}

cases.labels, cases.numbers, cases.covariates = labels, numbers, covariates

-- A copy of the options with more of them.
function cases.with(options, more)
  for key, value in pairs(options) do
    if more[key] == nil then more[key] = value end
  end
  return more
end

-- Asserts that a row of a frame has these cells.
function cases.has(row, expected, tolerance)
  for name, value in pairs(expected) do
    t.near(row[name], value, tolerance or 0, name)
  end
end

return cases
