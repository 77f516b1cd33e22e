local dpwb = require "dpwb"
local t = require "testing"

local process = dpwb.process
local DRAWS = 8000
local LAWS = {
  { alpha = 1, discount = 0 },
  { alpha = 2.5, discount = 0.4 },
  { alpha = -0.3, discount = 0.6 },
}

-- Within four standard errors.
local function has_mean(expected, draw, count)
  local sum, squares = 0, 0
  for _ = 1, count do
    local value = draw()
    sum, squares = sum + value, squares + (value - expected) ^ 2
  end
  t.near(sum / count, expected, 4 * math.sqrt(squares) / count)
end

-- The chance of a seating, customer by customer.
local function chance(seating, law)
  local sizes, product = {}, 1
  for i, digit in ipairs { seating:byte(1, -1) } do
    local own = digit - ("0"):byte()
    local weight = sizes[own] and sizes[own] - law.discount or law.alpha + #sizes * law.discount
    product, sizes[own] = product * weight / (law.alpha + i - 1), (sizes[own] or 0) + 1
  end
  return product
end

-- Pearson's test at level 0.001, over the 15 seatings of four customers.
local function seats_by(law, draw_labels)
  local counts, statistic, total = {}, 0, 0
  for _ = 1, DRAWS do
    local seating = table.concat(draw_labels())
    counts[seating] = (counts[seating] or 0) + 1
  end
  for seating, count in pairs(counts) do
    local expected = DRAWS * chance(seating, law)
    statistic, total = statistic + (count - expected) ^ 2 / expected, total + expected
  end
  t.near(total, DRAWS, 1e-6)
  t.near(statistic, 0, 36.12)
end

t.test("the restaurant and the urn give each partition its exact chance", function()
  for _, law in ipairs(LAWS) do
    seats_by(law, function()
      return process.crp(4, law).labels
    end)
    seats_by(law, function()
      local labels, numbers, count = {}, {}, 0
      for i, value in ipairs(process.polya_urn(4, law).draws) do
        count = count + (numbers[value] and 0 or 1)
        numbers[value] = numbers[value] or count
        labels[i] = numbers[value]
      end
      return labels
    end)
  end
end)

t.test("the number of tables and the first table's size have their exact means", function()
  has_mean(2.928968, function()
    local restaurant = process.crp(10, { alpha = 1 })
    t.equal(#restaurant.labels, 10)
    return #restaurant.sizes
  end, DRAWS)
  for _, law in ipairs(LAWS) do
    local tables = 0
    for i = 0, 999 do
      tables = tables + (law.alpha + tables * law.discount) / (law.alpha + i)
    end
    has_mean(tables, function()
      return #process.crp(1000, law).sizes
    end, 1500)
    has_mean(1 + 999 * (1 - law.discount) / (1 + law.alpha), function()
      return process.crp(1000, law).sizes[1]
    end, 1500)
  end
end)

t.test("each break of the stick has the moments of its beta law", function()
  for _, law in ipairs(LAWS) do
    for _, j in ipairs { 1, 3 } do
      local a, b = 1 - law.discount, law.alpha + j * law.discount
      for power, moment in ipairs { a / (a + b), a * (a + 1) / (a + b) / (a + b + 1) } do
        has_mean(moment, function()
          local stick = process.stick_breaking(j, law)
          return (stick.weights[j] / (stick.weights[j] + stick.remainder)) ^ power
        end, 3000)
      end
    end
  end
end)

t.test("the weights and the remainder sum to 1", function()
  has_mean((10 / 11) ^ 20, function()
    local stick = process.stick_breaking(20, { alpha = 10 })
    local sum = stick.remainder
    for _, weight in ipairs(stick.weights) do
      sum = sum + weight
    end
    t.near(sum, 1, 1e-14)
    return stick.remainder
  end, DRAWS)
end)

t.test("a tiny alpha leaves a remainder with its exact law, not 0", function()
  has_mean(-100, function() -- minus its logarithm is exponential, with rate alpha
    return math.max(-700, math.log(process.stick_breaking(1, { alpha = 0.01 }).remainder))
  end, 3000)
end)

t.test("extreme alphas give finite results", function()
  for alpha, tables in pairs { [1e-300] = 1, [1e-5] = 1, [1e6] = 20, [1e300] = 20 } do
    t.equal(#process.crp(20, { alpha = alpha }).sizes, tables)
    t.equal(#process.polya_urn(20, { alpha = alpha }).values, tables)
    local stick = process.stick_breaking(3, { alpha = alpha })
    t.near(stick.weights[1] + stick.weights[2] + stick.weights[3] + stick.remainder, 1, 1e-15)
    t.near(stick.remainder, tables == 1 and 0 or 1, 1e-4)
  end
end)

t.test("a base is called once for each new value, which may be anything", function()
  local calls = 0
  local function base()
    calls = calls + 1
    return { calls }
  end
  local urn, counts = process.polya_urn(300, { alpha = 5, base = base }), {}
  for _, value in ipairs(urn.draws) do
    counts[value[1]] = (counts[value[1]] or 0) + 1
  end
  t.equal({ #urn.values, urn.counts }, { calls, counts })
  for _, color in ipairs(process.polya_urn(50, { alpha = 9, base = "color" }).draws) do
    assert(color:match "^#%x%x%x%x%x%x$", color)
  end
  local atoms, i = process.stick_breaking(DRAWS, { base = "normal" }).atoms, 0
  has_mean(1, function()
    i = i + 1
    return atoms[i] ^ 2
  end, DRAWS)
  t.equal(process.stick_breaking(3).atoms, nil)
end)

t.test("calls continue the run's stream, unless they have a seed", function()
  local function draw(seed)
    return table.concat(process.polya_urn(30, { seed = seed }).draws, " ")
  end
  assert(draw() ~= draw() and draw(3) ~= draw(4))
  t.equal(draw(3), draw(3))
end)

t.test("a million customers are seated, however many tables they need", function()
  local sum = 0
  for _, size in ipairs(process.crp(1000000, { alpha = 1e6 }).sizes) do
    sum = sum + size
  end
  t.equal(sum, 1000000)
  t.equal({ #process.crp(0).sizes, process.stick_breaking(0).remainder }, { 0, 1 })
end)

t.test("bad input is refused by its cause", function()
  for _, case in ipairs {
    { process.crp, -1, {}, "the number of customers" },
    { process.crp, 1e12, {}, "the number of customers" },
    { process.crp, 5, { alpha = 0 }, '"alpha" must be above 0' },
    { process.crp, 5, { alpha = -0.5, discount = 0.5 }, "above -discount" },
    { process.stick_breaking, 5, { discount = 1 }, '"discount"' },
    { process.polya_urn, 5, { base = "colour" }, '"color"' },
    { process.polya_urn, 5, { base = function() end }, "must return a value" },
  } do
    t.fails(function()
      case[1](case[2], case[3])
    end, "process_test.lua:", case[4])
  end
end)
