-- Rows and spectra of known classes, for the tests of dpwb.classify.
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local t = require "testing"

local cases = {}

function cases.normal()
  return math.sqrt(-2 * math.log(1 - math.random())) * math.cos(2 * math.pi * math.random())
end

function cases.share(values, test)
  local count = 0
  for i, value in ipairs(values) do
    if test(value, i) then count = count + 1 end
  end
  return count / #values
end

function cases.alternating(rows)
  return lists.generate(rows, function(i)
    return i % 2 == 1 and "a" or "b"
  end)
end

-- Unit Gaussians, of which class b is moved along the first column.
function cases.two_classes(rows, columns, gap)
  local x = t.matrix(rows, columns, function(i, j)
    return cases.normal() + (j == 1 and i % 2 == 0 and gap or 0)
  end)
  return x, cases.alternating(rows)
end

function cases.peak(j, place, width)
  return math.exp(-((j - place) / width) ^ 2)
end

-- Spectra at 1,002 to 1,200 nm, each with its own gain and offset. extra(i, j) is added first.
function cases.spectra(rows, extra)
  local own = t.matrix(rows, 4, cases.normal)
  local matrix = t.matrix(rows, 100, function(i, j)
    local body = cases.peak(j, 30, 12)
      + (0.6 + 0.03 * own[i][1]) * cases.peak(j, 70, 15)
      + extra(i, j)
    return math.exp(0.3 * own[i][2]) * (body + 0.002 * cases.normal()) + own[i][3]
  end)
  local names = lists.generate(100, function(j)
    return tostring(1000 + 2 * j)
  end)
  return require("dpwb.data.frame").new(names, dpwb.data.frame(matrix)._columns)
end

function cases.nothing()
  return 0
end

function cases.small_band(i, j)
  return i % 2 == 0 and 0.01 * cases.peak(j, 50, 3) or 0
end

function cases.with_categories()
  local classes = cases.alternating(60)
  local colour = lists.generate(60, function(i)
    return i % 2 == 1 and "red" or i % 4 == 0 and "green" or "blue"
  end)
  return dpwb.data.frame({ size = lists.generate(60, cases.normal) }):with("colour", colour),
    classes
end

return cases
