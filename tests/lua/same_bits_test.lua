local dpwb = require "dpwb"
local t = require "testing"

local function keys(...)
  local list = {}
  for key in ... do
    table.insert(list, key)
  end
  return list
end

local ORDER = { 1, 2, 10, math.maxinteger, -3, 0, 0.5, "", "B", "a", "a\0b", "ab", false, true }

local function mixed()
  local set = {}
  for i = #ORDER, 1, -1 do
    set[ORDER[i]] = i
  end
  return set
end

t.test("pairs and next give keys in one fixed order", function()
  t.equal(keys(pairs(mixed())), ORDER)
  t.equal(keys(next, mixed()), ORDER)
  t.equal({ next(mixed(), "a") }, { "a\0b", 11 })
  t.equal({ next { b = 1, a = 2 } }, { "a", 2 })
  t.equal(next {}, nil)
end)

t.test("entries may be changed or cleared on the way, and walks may nest", function()
  for _, walk in ipairs {
    pairs,
    function(set)
      return next, set
    end,
  } do
    local set, seen, inner = { 1, 2, 3, a = 1, b = 2, c = 3 }, {}, 0
    for key, value in walk(set) do
      table.insert(seen, key .. value)
      set[key], set[2], set.b, set.c = nil, nil, nil, set.c and 9
      inner = inner + #keys(walk(set))
    end
    t.equal(seen, { "11", "33", "a1", "c9" })
    t.equal(inner, 3 + 2 + 1)
  end
end)

t.test("random tables are walked whole, each key once", function()
  for _ = 1, 200 do
    local set, count = {}, 0
    for _ = 1, math.random(0, 40) do
      local key = ({ math.random(-5, 30), math.random(), "k" .. math.random(30), {} })[math.random(
        4
      )]
      count, set[key] = count + (set[key] and 0 or 1), true
    end
    local by_pairs, by_next = keys(pairs(set)), keys(next, set)
    t.equal({ #by_pairs, #by_next }, { count, count })
    for i, key in ipairs(by_pairs) do
      assert(set[key] and key == by_next[i])
      set[key] = nil
    end
  end
end)

t.test("next stays whole while keys come and go between walks, and during them go", function()
  local set = {}
  for _ = 1, 300 do
    for _ = 1, 5 do
      set[math.random(20)], set["k" .. math.random(20)] = true, math.random(2) == 1 or nil
    end
    local expected, seen = keys(pairs(set)), {}
    for key in next, set do
      assert(not seen[key])
      seen[key], set[key] = true, math.random(4) == 1 or nil
      t.equal(next(set) == nil, #keys(pairs(set)) == 0)
    end
    t.equal(keys(pairs(seen)), expected)
  end
end)

t.test("pairs honours __pairs, and refuses what is no table", function()
  local proxy = setmetatable({}, {
    __pairs = function()
      return ipairs { 7, 8 }
    end,
  })
  t.equal(keys(pairs(proxy)), { 1, 2 })
  t.fails(function()
    pairs(nil)
  end, "table expected, got nil")
end)

t.test("math.random follows the run's seed, in every run", function()
  local script = t.file("draw.lua", "print(math.random(), math.random(0))")
  dpwb.seed(5)
  local expected = ("%s\t%s\n"):format(math.random(), math.random(0))
  t.equal(t.shell("$DPWB run --seed 5 " .. script), expected)
  assert(t.shell("$DPWB run --seed 6 " .. script) ~= expected)
  math.randomseed(8)
  local draw = math.random()
  math.randomseed(8)
  t.equal({ math.random(), dpwb.seed() }, { draw, 5 })
end)

t.test("math.random is uniform on its interval", function()
  local counts = { [-1] = 0, [0] = 0, [1] = 0 }
  for _ = 1, 30000 do
    local draw = math.random(-1, 1)
    counts[draw] = counts[draw] + 1
  end
  t.near({ counts[-1], counts[0], counts[1] }, { 1e4, 1e4, 1e4 }, 4 * math.sqrt(30000 * 2 / 9))
  t.equal(math.random(1), 1)
  t.fails(function()
    math.random(2, 1)
  end, "interval is empty")
end)

t.test("range includes both ends, and refuses nonsense", function()
  t.equal(table.concat(dpwb.range(1, 4), " "), "1 2 3 4")
  t.equal(dpwb.range(9, 2, -3), { 9, 6, 3 })
  t.equal(dpwb.range(0, 0.3, 0.1), { 0, 0.1, 0.2, 0.3 })
  t.equal(dpwb.range(1, 0), {})
  t.fails(function()
    dpwb.range(1, 2, 0)
  end, "must not be 0")
  t.fails(function()
    dpwb.range(1)
  end, "the end of a range must be a number, not nil")
  t.fails(function()
    dpwb.range(math.mininteger, math.maxinteger)
  end, "up to 100000000 numbers")
  t.fails(function()
    dpwb.seed(1.5)
  end, "the seed must be a whole number, not 1.5")
end)

t.test("under the baseline kernels the C library rounds as on a CPU without FMA", function()
  local script = t.file(
    "libm.lua",
    [[
    local hash = 0
    for i = 1, 50000 do
      for _, f in ipairs { math.exp, math.log, math.sin } do
        hash = 31 * hash + string.unpack("j", string.pack("d", f(i / 1000)))
      end
    end
    print(hash)]]
  )
  local expected = t.shell("GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2 lua5.4 " .. script)
  for _, tunables in ipairs { "", "GLIBC_TUNABLES=glibc.malloc.check=0" } do
    t.equal(t.shell(tunables .. " DPWB_ARCH=baseline timeout 60 $DPWB run " .. script), expected)
  end
end)
