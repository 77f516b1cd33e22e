local dpwb = require "dpwb"
local testing = require "testing"
local test, equal, fails = testing.test, testing.equal, testing.fails

local function draw()
  return math.random(1 << 40)
end

local function fail_on_even(item)
  if item % 2 == 0 then error("even", 0) end
  return item
end

test("results come in the order of the items, of a list or a frame", function()
  local function join(item, index)
    return item .. index
  end
  equal(dpwb.map({ "a", "b", "c" }, join), { "a1", "b2", "c3" })
  equal(dpwb.map({}, join), {})
  local sums = dpwb.map(dpwb.data.frame({ { 1, 2 }, { 3, 4 } }, { "x", "y" }), function(row)
    return row.x + row.y
  end)
  equal(sums, { 3, 7 })
end)

test("only reruns items with the streams that they have in a full run", function()
  local all = dpwb.map(dpwb.range(1, 50), draw)
  equal(dpwb.map(dpwb.range(1, 50), draw, { only = 37 }), { all[37] })
  equal(dpwb.map(dpwb.range(1, 50), draw, { only = { 9, 2 } }), { all[9], all[2] })
  fails(function()
    dpwb.map({ 1, 2 }, draw, { only = 3 })
  end, "map_test.lua", '"only" asks for item 3, but there are 2')
end)

test("the streams of items, nested items and seeds all differ", function()
  local seen = {}
  for seed = 1, 3 do
    dpwb.map(dpwb.range(1, 10), function()
      for _, value in ipairs { draw(), table.unpack(dpwb.map(dpwb.range(1, 10), draw)) } do
        assert(not seen[value], "a draw came twice")
        seen[value] = true
      end
    end, { seed = seed })
  end
end)

test("the first draws of the items are uniform", function()
  local count, sum, products = 20000, 0, 0
  local draws = dpwb.map(dpwb.range(1, count), function()
    return math.random() - 0.5
  end)
  for i = 1, count do
    sum, products = sum + draws[i], products + draws[i] * draws[i % count + 1]
  end
  testing.near(sum / count, 0, 4 * math.sqrt(1 / 12 / count))
  testing.near(products / count, 0, 4 / 12 / math.sqrt(count))
end)

test("a map leaves the seed, the stream and the threads as they were, even if it fails", function()
  local expected, threads = draw(), dpwb.threads()
  dpwb.seed(1)
  fails(function()
    dpwb.map({ 1, 2 }, function(item)
      dpwb.seed(99)
      dpwb.threads(threads + 1)
      return fail_on_even(item)
    end)
  end, "even (in item 2)")
  equal({ dpwb.seed(), dpwb.threads(), draw() }, { 1, threads, expected })
end)

test("on_error records a failure, or hands it to a function", function()
  local recorded = dpwb.map({ 1, 2, 3 }, fail_on_even, { on_error = "record" })
  equal(recorded, { 1, { index = 2, error = "even" }, 3 })
  local function describe(message, item, index)
    return ("%s %d at %d"):format(message, item, index)
  end
  equal(dpwb.map({ 4, 5 }, fail_on_even, { on_error = describe }), { "even 4 at 1", 5 })
end)

test("wrong arguments are named", function()
  for message, arguments in pairs {
    ["the list must be"] = { 5, draw },
    ["the function must be"] = { { 1 } },
    ['did you mean "only"'] = { { 1 }, draw, { onyl = 1 } },
  } do
    fails(function()
      dpwb.map(table.unpack(arguments))
    end, message)
  end
end)
