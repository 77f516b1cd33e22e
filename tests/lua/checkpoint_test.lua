local dpwb = require "dpwb"
local testing = require "testing"
local test, equal, fails, shell = testing.test, testing.equal, testing.fails, testing.shell

local function size_of(path)
  local file <close> = io.open(path)
  return file and file:seek "end" or 0
end

local MAP = testing.file(
  "map.lua",
  [[
local dpwb = require "dpwb"
local log = assert(io.open(arg[1] .. ".log", "a"))
log:setvbuf "no"
local results = dpwb.map(dpwb.range(1, 40), function(item)
  local x = dpwb.data.simulate { rows = 100 }
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 3, starts = 2 })
  log:write "."
  return { fit = fit, draw = math.random() }
end, { checkpoint = arg[1] })
for _, result in ipairs(results) do
  print(("%a %a"):format(result.fit.loglik, result.draw), result.fit.sizes)
end]]
)

local GRID = testing.file(
  "grid.lua",
  [[
local dpwb = require "dpwb"
local grid = dpwb.mixture.grid(dpwb.data.example("iris"):drop "Class", {
  groups = { 1, 2, 3, 4 }, checkpoint = arg[1],
})
grid:frame():write_csv "-"
print(grid:best().labels)]]
)

local function run(script, path)
  local output, status = shell(("$DPWB run --threads 2 %s %s 2>&1"):format(script, path))
  equal(status, 0, output)
  return output
end

-- Kills a run at a moment soon after its checkpoint has grown past the size.
local function kill_past(script, path, size)
  shell(([[exec 2>/dev/null; $DPWB run --threads 2 %s %s >/dev/null &
    while kill -0 $! && [ "$(stat -c %%s %s || echo 0)" -le %d ]; do :; done
    kill -9 $!; wait]]):format(script, path, path, size))
end

test("a map that is killed at random moments repeats no finished item", function()
  local expected, path = run(MAP, testing.file "whole"), testing.file "killed"
  local kills = 6
  for _ = 1, kills do
    kill_past(MAP, path, size_of(path) + math.random(0, size_of(testing.file "whole") // 10))
  end
  assert(size_of(path .. ".log") > 0)
  equal(run(MAP, path), expected)
  assert(size_of(path .. ".log") <= 40 + kills, "finished items were run again")
end)

test("a grid that is killed at random moments ends as one that is not", function()
  local expected = run(GRID, "")
  local path = testing.file "grid"
  for _ = 1, 5 do
    kill_past(GRID, path, size_of(path) + math.random(0, 60000))
  end
  equal(run(GRID, path), expected)
  local finished = testing.read(path)
  equal(run(GRID, path), expected)
  assert(testing.read(path) == finished, "a finished grid was fitted again")
end)

test("a grid that goes on runs no saved task again", function()
  local path, counts = testing.file "growing", {}
  for i, blocks in ipairs { 60, 120, 180 } do
    shell(
      ("exec 2>&1; ulimit -c 0; ulimit -f %d; $DPWB run %s %s; true"):format(blocks, GRID, path)
    )
    local bytes, seen, at = testing.read(path), {}, #"dpwb checkpoint\n" + 1
    counts[i] = 0
    while at + 32 <= #bytes do
      local _, chapter, index, size, start = string.unpack("jjjj", bytes, at)
      assert(not seen[chapter .. " " .. index], "a task was saved twice")
      seen[chapter .. " " .. index], counts[i], at = true, counts[i] + 1, start + size
    end
  end
  assert(counts[1] > 2 and counts[2] > counts[1] and counts[3] > counts[2])
  equal(run(GRID, path), run(GRID, ""))
end)

local calls = 0

local function draws(path, list, options)
  options, calls = options or {}, 0
  options.checkpoint = path
  return dpwb.map(list or dpwb.range(1, 5), function(item)
    calls = calls + 1
    return { item, math.random() }
  end, options)
end

test("a checkpoint that is cut or damaged at any byte loses only what follows", function()
  local path = testing.file "cut"
  local expected, bytes = draws(path), testing.read(path)
  local most_calls = 5
  for size = 0, #bytes, 3 do
    equal(draws(testing.file("cut", bytes:sub(1, size))), expected)
    assert(calls <= most_calls)
    most_calls = calls
  end
  assert(most_calls <= 1)
  for at = 17, #bytes, 7 do
    local flipped = string.char(bytes:byte(at) ~ 1 << math.random(0, 7))
    equal(
      draws(testing.file("cut", bytes:sub(1, at - 1) .. flipped .. bytes:sub(at + 1))),
      expected
    )
  end
end)

test("a full disk loses no finished work", function()
  local expected, path = run(MAP, testing.file "roomy"), testing.file "full"
  local limited = "trap '' XFSZ; ulimit -f 40; $DPWB run %s %s 2>&1"
  local output, status = shell(limited:format(MAP, path))
  equal(status, 0)
  local warning, rest = output:match "^(.-\n)(.*)"
  testing.contains(warning, "cannot write the checkpoint", path)
  equal(rest, expected)
  equal(run(MAP, path), expected)
  local repeated = size_of(path .. ".log") - 40
  assert(repeated > 0 and repeated < 40, "what the disk took was not kept")
  output = shell(limited:format(GRID, testing.file "full_grid"))
  equal(output:match "\n(.*)", run(GRID, ""))
  equal(run(GRID, testing.file "full_grid"), run(GRID, ""))
end)

test("a checkpoint from other items, data, options or seed is refused and left as it is", function()
  local path, grid_path = testing.file "foreign", testing.file "foreign_grid"
  local faithful = dpwb.data.example "faithful"
  local function grid(x, options)
    options.models, options.groups = "VVV", options.groups or 2
    options.checkpoint = options.checkpoint or grid_path
    return dpwb.mixture.grid(x, options)
  end
  draws(path)
  grid(faithful, {})
  local before = { testing.read(path), testing.read(grid_path) }
  local nudged = faithful:with("waiting", function(row, i)
    return row.waiting + (i == 200 and 1e-9 or 0)
  end)
  for _, case in ipairs {
    { "other items", draws, path, { 1, 2, 3, 4, 6 } },
    { "another seed", draws, path, false, { seed = 2 } },
    { "other options", draws, path, false, { only = 2 } },
    { "mixture.grid", draws, grid_path },
    { "other data", grid, nudged, {} },
    { "other options", grid, faithful, { groups = 3 } },
    { "other options", grid, faithful, { standardize = false } },
    { "another seed", grid, faithful, { seed = 2 } },
    { "dpwb.map", grid, faithful, { checkpoint = path } },
  } do
    fails(function()
      case[2](table.unpack(case, 3))
    end, "checkpoint_test.lua", "is from " .. case[1])
  end
  equal({ testing.read(path), testing.read(grid_path) }, before)
end)

test("a file of another kind is refused and left as it is", function()
  local path = testing.file("data.csv", "x,y\n1,2\n")
  fails(function()
    draws(path)
  end, "is not a checkpoint")
  equal(testing.read(path), "x,y\n1,2\n")
  fails(function()
    draws(path .. "/below")
  end, "cannot use the checkpoint")
end)

test(
  "other values of its variables are refused, and a mended function goes on if trusted",
  function()
    local path, factor, broken, ran = testing.file "mended", 10, 4, {}
    local function study(is_trusted)
      ran = {}
      return dpwb.map(dpwb.range(1, 5), function(item)
        assert(item ~= broken, "broken")
        table.insert(ran, item)
        return item * factor
      end, { checkpoint = path, trust_checkpoint = is_trusted })
    end
    fails(study, "broken (in item 4)")
    factor = 11
    fails(study, "another value of the variable factor", "trust_checkpoint")
    broken = nil
    equal(study(true), { 10, 20, 30, 44, 55 })
    equal(ran, { 4, 5 })
    factor, broken = 10, 4
    fails(study, "another value of the variable")
    fails(function()
      draws(path, { 5, 4, 3, 2, 1 }, { trust_checkpoint = true })
    end, "other items")
  end
)

test("a fit of any model comes back with the same bits", function()
  local x = dpwb.data.example("iris"):drop "Class"
  local grid = dpwb.mixture.grid(x, { family = "all", groups = 2, factors = 1, starts = 1 })
  local found = dpwb.map({ 1 }, function()
    return grid
  end, { checkpoint = testing.file "models" })[1]
  assert(found ~= grid and #grid.cells > 50)
  for i, cell in ipairs(grid.cells) do
    equal(found.cells[i], cell)
    if cell.loglik then equal(found:fit(i).posterior, grid:fit(i).posterior, cell.model) end
  end
  equal(found:best():predict(x).typicality, grid:best():predict(x).typicality)
end)

test("a recorded failure is tried again", function()
  local options = { checkpoint = testing.file "retried", on_error = "record" }
  local marker = testing.file "marker"
  local function study()
    return dpwb.map({ 1 }, function()
      return testing.read(marker)
    end, options)
  end
  equal(study()[1].index, 1)
  testing.file("marker", "there")
  equal(study(), { "there" })
end)

test("every kind of result comes back from a checkpoint as it was", function()
  local iris = dpwb.data.example "iris"
  local x = iris:drop "Class"
  local function make()
    local grid = dpwb.mixture.grid(x, { models = "VVV", groups = { 2, 3 } })
    local fit, shared = grid:best(), { 1 }
    return {
      plain = { 0.1, -0.0, 1 << 62, 0 / 0, math.huge, "a\0b", false, [0.5] = true },
      pair = { shared, shared },
      printed = {
        iris:take { 1, 51 },
        grid,
        fit,
        fit.labels,
        fit.components[1],
        fit:predict(x:take(3)),
        dpwb.dp.means(x, { lambda = 4 }),
        dpwb.dp.mixture(x, { method = "variational" }),
        dpwb.process.crp(10, { seed = 1 }),
        dpwb.metrics.confusion(fit.labels, iris:column "Class"),
      },
    }
  end
  local expected, options = make(), { checkpoint = testing.file "kinds" }
  dpwb.map({ 1 }, make, options)
  local found = dpwb.map({ 1 }, make, options)[1]
  equal(found.plain, expected.plain)
  equal({ math.type(found.plain[3]), 1 / found.plain[2] }, { "integer", -math.huge })
  assert(found.pair[1] == found.pair[2] and found.plain[0.5])
  for i, value in ipairs(expected.printed) do
    equal(tostring(found.printed[i]), tostring(value))
  end
  equal(found.printed[2]:fit(1).posterior, expected.printed[2]:fit(1).posterior)
  fails(function()
    dpwb.map({ print }, function(item)
      return item
    end, { checkpoint = testing.file "function" })
  end, "plain values, frames and fits, but it holds a function")
end)
