local json = require "dpwb.native.json"
local t = require "testing"

local STUDY = [[
  local dpwb = require "dpwb"
  local frame = dpwb.data.read_csv(arg[1])
  print(require "helper", dofile "more.lua", loadfile "last.lua" ())
  for line in io.lines "notes.txt" do io.write(line, "\n") end
  print(#frame, math.random(1000))
  frame:write_csv "copy.csv"
  io.open("log.txt", "w"):write(#dpwb.data.read_csv "./copy.csv")]]

local folder

local function shell(command)
  return t.shell(("cd %s && { %s; } 2>&1"):format(t.file(folder), command))
end

local function write(name, contents)
  return t.file(folder .. "/" .. name, contents)
end

local function record(name, script)
  folder = name
  t.shell("mkdir -p " .. t.file(folder .. "/out"))
  write("study.lua", script or STUDY)
  write("helper.lua", "return 1")
  write("more.lua", "return 2")
  write("last.lua", "return 3")
  write("notes.txt", "abc")
  write("data.csv", "x\n1\n2\n")
  return shell "$DPWB run --seed 9 --record out/run.json study.lua data.csv"
end

t.test("a record holds the call, and the checksums that sha256sum gives", function()
  local output = record "checksums"
  local run = json.decode(t.read(write "out/run.json"))
  t.equal(run, { seed = 9, status = 0, directory = "..", version = require("dpwb").version })
  t.equal({ run.command[#run.command], run.output.lines[2] }, { "data.csv", "abc" })
  write("printed", output)
  local listed = ("%s  printed\n"):format(run.output.sha256)
  for _, file in ipairs(table.move(run.written, 1, #run.written, #run.read + 1, run.read)) do
    listed = ("%s%s  %s\n"):format(listed, file.sha256, file.path)
  end
  local names =
    "printed study.lua data.csv ./helper.lua more.lua last.lua notes.txt copy.csv log.txt"
  t.equal(listed, (shell("sha256sum " .. names)))
end)

t.test(
  "an unchanged run verifies: from any folder, moved whole, or with the record moved",
  function()
    record "same"
    local same = { "The rerun is the same: its output, 6 files read and 2 files written.\n", 0 }
    t.equal({ shell "cd / && $DPWB verify $OLDPWD/out/run.json" }, same)
    t.equal({ shell "cp -r . ../moved && rm data.csv && $DPWB verify ../moved/out/run.json" }, same)
    t.equal({ shell "cd ../moved && mv out/run.json . && $DPWB verify run.json" }, same)
  end
)

t.test("verify names what differs, and overwrites nothing", function()
  record "changed"
  local copy = t.read(write "copy.csv")
  write("data.csv", "x\n1\n2\n3\n")
  write("helper.lua", "return 1 -- the same result")
  local output, status = shell "DPWB_ARCH=baseline $DPWB verify out/run.json"
  t.contains(output, "data.csv has changed", "helper.lua has changed", "from line 3 on")
  t.contains(output, "then: 2\t", "now:  3\t", "copy.csv comes out differently")
  t.equal({ status, t.read(write "copy.csv"), t.read(write "log.txt") }, { 1, copy, "2" })
  local kernels = require("dpwb.native.session").kernels
  t.equal(output:find "and is baseline" ~= nil, kernels ~= "baseline")
end)

t.test("a rerun neither finds what the first run left, nor moves or removes a file", function()
  record(
    "leftovers",
    [[print(io.open "done" ~= nil)
    io.open("part", "a"):write "x":close()
    os.rename("part", "done")
    os.remove "notes.txt"]]
  )
  write("notes.txt", "abc")
  t.contains(shell "$DPWB verify out/run.json", "is the same")
  t.equal(t.read(write "notes.txt"), "abc")
end)

t.test("a rerun does the work anew, and neither changes nor makes a checkpoint", function()
  record(
    "checkpoint",
    [[local function item() return os.getenv "ANSWER" or "first" end
    print(require("dpwb").map({ 1 }, item, { checkpoint = "work" })[1])]]
  )
  local saved = t.read(write "work")
  t.contains(shell "ANSWER=second $DPWB verify out/run.json", "then: first", "now:  second")
  t.equal(t.read(write "work"), saved)
  t.equal({ select(2, shell "rm work && $DPWB verify out/run.json && test ! -e work") }, { 0 })
end)

t.test("temporary files do not make a rerun differ", function()
  record(
    "temporary",
    [[local path = os.tmpname()
    io.open(path, "w"):write "x":close()
    os.execute("echo y >>" .. path)
    print(io.open(path):read "a", os.remove(path))]]
  )
  t.contains(shell "$DPWB verify out/run.json", "is the same")
end)

t.test("os.exit and failure are recorded with their status", function()
  t.equal(
    { record("exit", "io.write '\\255' os.exit(tonumber(os.getenv 'CODE') or 3)") },
    { "\255", 3 }
  )
  t.equal(select(2, shell "$DPWB verify out/run.json"), 0)
  t.contains(shell "CODE=4 $DPWB verify out/run.json", "the exit status was 3, and is 4")
  record("failure", "error 'no'")
  t.equal(json.decode(t.read(write "out/run.json")).status, 1)
end)

t.test("a table written to standard output is part of the output", function()
  record("table", "require('dpwb').data.read_csv(arg[1]):write_csv '-'")
  t.equal(json.decode(t.read(write "out/run.json")).output.lines, { "x", "1", "2" })
end)

t.test("a bad record, or a bad place for one, is refused before anything runs", function()
  record "refusals"
  write("damaged.json", (t.read(write "out/run.json"):gsub('"sha256"', '"sha"', 1)))
  for command, expected in pairs {
    ["run --record data.csv study.lua"] = "data.csv is not the record of a run, so --record will not",
    ["run --record no/run.json study.lua"] = "cannot write the record to no/run.json",
    ["verify data.csv"] = "data.csv is not the record of a run: line 1",
    ["verify damaged.json"] = 'damaged.json is damaged: see its "output"',
  } do
    local output, status = shell("$DPWB " .. command)
    t.contains(output, expected)
    t.equal({ select(2, output:gsub("\n", "")), status }, { 1, 1 })
  end
end)
