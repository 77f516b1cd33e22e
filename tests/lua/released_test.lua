-- The files in tests/released, which dpwb 0.1.0 wrote.
local dpwb = require "dpwb"
local t = require "testing"

package.path = "tests/released/?.lua;" .. package.path
local study = require "study"
local SEEN_THEN = dofile "tests/released/kinds.txt"

local function copy_of(name, size)
  return t.file(name, t.read("tests/released/" .. name):sub(1, size))
end

local function trusting(path)
  study.made = 0
  return { checkpoint = path, trust_checkpoint = true }
end

local function check_kind(i, value)
  local name, _, observe = table.unpack(study.KINDS[i])
  t.near(observe(value), SEEN_THEN[i], 1e-7, name)
  assert(#tostring(value) > 0)
end

local function named(values, name)
  for i, kind in ipairs(study.KINDS) do
    if kind[1] == name then return values[i] end
  end
end

t.test(
  "a map's checkpoint gives every kind of result as 0.1.0 saw it, and is not changed",
  function()
    local path = copy_of "kinds.checkpoint"
    local values = study.run(trusting(path))
    t.equal({ study.made, #values }, { 0, #SEEN_THEN })
    for i, value in ipairs(values) do
      check_kind(i, value)
    end
    assert(t.read(path) == t.read "tests/released/kinds.checkpoint")
  end
)

t.test("its fits calibrate, save, start other fits and pass through a new checkpoint", function()
  local values = study.run(trusting(copy_of "kinds.checkpoint"))
  local x = dpwb.data.example("iris"):take(dpwb.range(1, 150, 3)):drop "Class"
  local rows = { { 5, 3.4, 1.5, 0.2 }, { 5, 9, 1.5, 0.2 } }
  for _, name in ipairs { "mclust", "teigen", "pgmm", "mmtfa", "known classes and a new one" } do
    named(values, name):save(t.file "model.json")
    local typicality = dpwb.mixture.load(t.file "model.json"):predict(rows).typicality
    assert(typicality[1] > 0.2 and typicality[2] < 0.01, name)
  end
  local old = named(values, "mclust")
  t.near(dpwb.mixture.fit(x, { model = "VVV", initial = old }).loglik, old.loglik, 1e-3)
  local again = dpwb.map(dpwb.range(1, #values), function(i)
    return values[i]
  end, { checkpoint = t.file "again" })
  for i, value in ipairs(again) do
    local name = study.KINDS[i][1]
    -- Today's checkpoints leave the calibration to be made anew.
    if name ~= "calibrated" and name ~= "prediction" then check_kind(i, value) end
  end
end)

t.test("an unfinished one goes on, and then holds results of both versions", function()
  local path = copy_of("frames.checkpoint", -10)
  for _, made in ipairs { 1, 0 } do
    local frames = study.run_on_frames(trusting(path))
    t.equal(study.made, made)
    t.equal({ frames[1]:column(1)[7], frames[2]:column(1)[7] }, { 0.3, 0 / 0 })
  end
end)

t.test("it is refused without trust, and where its results need data that has changed", function()
  local path = copy_of "kinds.checkpoint"
  t.fails(function()
    study.run { checkpoint = path }
  end, "is from dpwb 0.1.0", "trust_checkpoint")
  local eruptions = _G.ERUPTIONS
  _G.ERUPTIONS = eruptions:take(dpwb.range(2, 60))
  t.fails(function()
    study.run(trusting(path))
  end, "need the data of that run")
  _G.ERUPTIONS = eruptions
end)

t.test("a grid's checkpoint is left as it is, with the reason", function()
  local path = copy_of "grid.checkpoint"
  t.fails(function()
    dpwb.mixture.grid({ 1, 2, 4, 8, 9 }, { models = "E", groups = 1, checkpoint = path })
  end, "is from dpwb 0.1.0, and is left as it is")
  assert(t.read(path) == t.read "tests/released/grid.checkpoint")
end)

t.test("a record verifies", function()
  local output, status = t.shell "$DPWB verify tests/released/recorded.json 2>&1"
  t.contains(output, "is the same: its output, 2 files read and 1 file written", "dpwb was 0.1.0")
  t.equal(status, 0)
end)
