-- What a map's checkpoint takes for the same work.
local t = require "testing"

local folder, count = "", 0

local function write(name, contents)
  return t.file(folder .. "/" .. name, contents)
end

local function shell(command)
  return (t.shell(("cd %s && { %s; } 2>&1"):format(t.file(folder), command)))
end

local function run(words)
  return shell("$DPWB run --quiet study.lua " .. (words or ""))
end

-- Starts a folder with a script, whose `item` is mapped over 1 and 2. Each call prints a dot.
local function study(script, files)
  count = count + 1
  folder = "study" .. count
  t.shell("mkdir " .. t.file(folder))
  write("study.lua", 'local dpwb = require "dpwb"\n' .. script .. [[

    local results = dpwb.map({ 1, 2 }, function(i)
      io.write "."
      return item(i)
    end, { checkpoint = "work", trust_checkpoint = os.getenv "TRUST" and true })
    print(results[2])]])
  for name, contents in pairs(files or {}) do
    write(name, contents)
  end
end

local function edit(name, old, new)
  write(name, (t.read(write(name)):gsub(old, new)))
end

for name, case in pairs {
  ["a function in a table"] = {
    "study.lua",
    "local m = { f = function() return 111 end } item = m.f",
  },
  ["a module"] = { "helper.lua", 'item = require "helper"' },
  ["a module that an item loads"] = {
    "helper.lua",
    'function item() return require "helper" () end',
  },
  ["a file that an item runs"] = {
    "helper.lua",
    'function item() return dofile "helper.lua" () end',
  },
  ["a table"] = {
    "x.csv",
    'local x = dpwb.data.read_csv "x.csv" function item() return x:row(1).x end',
  },
  ["a table that an item reads"] = {
    "x.csv",
    'function item(i) return i == 2 and dpwb.data.read_csv("x.csv"):row(1).x end',
  },
  ["a file read through io"] = {
    "x.csv",
    'function item() return io.open("x.csv"):read "a":match "%d+" end',
  },
} do
  t.test("an edit to " .. name .. " is refused, unless trusted or undone", function()
    study(case[2], { ["helper.lua"] = "return function() return 111 end", ["x.csv"] = "x\n111\n" })
    t.equal(run(), "..111\n")
    local saved = t.read(write "work")
    edit(case[1], "111", "222")
    t.contains(run(), "is from other contents of ", case[1], "trust_checkpoint")
    t.equal(shell "TRUST=1 $DPWB run --quiet study.lua", "111\n")
    edit(case[1], "222", "111")
    t.equal(run(), "111\n")
    t.equal(t.read(write "work"), saved)
  end)
end

t.test("arguments count, and so do variables that come from elsewhere", function()
  study(
    'size = os.getenv "SIZE" require "three" function item() return size end',
    { ["three.lua"] = 'return "3"' }
  )
  t.equal(shell "SIZE=3 $DPWB run study.lua a", "..3\n")
  t.contains(shell "SIZE=3 $DPWB run study.lua b", "a run with other arguments")
  t.contains(shell "SIZE=4 $DPWB run study.lua a", "another value of the variable size")
  t.equal(shell "SIZE=3 $DPWB run --threads 1 ./study.lua a", "3\n")
end)

t.test("the script's own output, its other globals and a move are no change", function()
  study [[
    started = dpwb.clock()
    local log = io.open("log", "a")
    if not io.open "cache" then io.open("cache", "w"):write "7":close() end
    local cached = io.open("cache"):read "n"
    function item(i)
      log:write(i, "\n"):flush()
      io.open("scratch", "w"):write(i):close()
      return cached * io.open("scratch"):read "n"
    end]]
  t.equal(run(), "..14\n")
  t.equal(run(), "14\n")
  t.equal(shell "cp -r . ../moved && cd ../moved && $DPWB run $PWD/study.lua", "14\n")
end)

t.test("a file that appears is a change", function()
  study 'local file = io.open "settings" item = function() return 1 end'
  t.equal(run(), "..1\n")
  write("settings", "")
  t.contains(run(), "a run without settings")
end)

t.test("a module counts as it was when it was loaded", function()
  study('local f = require("helper")[1] os.execute "cp later.lua helper.lua" item = f', {
    ["helper.lua"] = "return { function(i) return i end }",
    ["later.lua"] = "return { function(i) return i end, 0 }",
  })
  t.equal(run(), "..2\n")
  t.contains(run(), "other contents of", "helper.lua")
end)

t.test("a second map goes on, though the items of the first do not run again", function()
  study(
    [[local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "EII", groups = 2 })
    function item() return fit:predict({ 2, 55 }).typicality and require "helper" end
    dpwb.map({ 1 }, item, { checkpoint = "first" })]],
    { ["helper.lua"] = "return 5" }
  )
  t.equal(run(), "..5\n")
  t.equal(run(), "5\n")
end)

t.test("trusted results keep the rows that they came from", function()
  study(
    [[local x = dpwb.data.read_csv "x.csv"
    function item() return x:column "x" end]],
    { ["x.csv"] = "x\n111\n" }
  )
  t.contains(run(), "111")
  edit("x.csv", "111", "222")
  t.contains(shell "TRUST=1 $DPWB run study.lua", "111", "taken on trust")
end)

t.test("at the prompt, what was typed counts", function()
  study ""
  local function type_in(value)
    local entries = [[m = { f = function() return %d end }
      dpwb.map({ 1 }, function() io.write "." return m.f() end, { checkpoint = "work" })[1] ]]
    return shell("$DPWB repl < " .. write("typed", entries:format(value)))
  end
  t.equal({ type_in(111), type_in(111) }, { ".111\n", "111\n" })
  t.contains(type_in(222), "another function")
end)

t.test("a recorded run that goes on lists what the finished items read", function()
  study('function item() return dofile "value.lua" end', { ["value.lua"] = "return 1" })
  run()
  shell "$DPWB run --record run.json study.lua"
  t.contains(t.read(write "run.json"), "value.lua")
end)

t.test("errors of Lua's file functions still name the script's line", function()
  study 'print(pcall(function() io.lines "absent" end))\nio.open("x", "q")'
  t.contains(run(), "study.lua:2: ", "study.lua:3: bad argument #2 to 'open'")
end)
