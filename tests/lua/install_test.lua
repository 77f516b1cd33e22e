-- Installs the build into a scratch prefix, and uses it from there, outside the checkout.
local t = require "testing"

local build, prefix = os.getenv("DPWB"):match "(.*)/", t.file "prefix"
local WINE = prefix .. "/share/dpwb/experiments/wine.lua"
local LUA = ("LUA_CPATH_5_4='%s/lib/lua/5.4/?.so' lua5.4 "):format(prefix)

local function run(command)
  local output, status = t.shell(("cd '%s' && { %s; } 2>&1"):format(t.file "", command))
  assert(status == 0, output)
  return output
end

-- The manifest of a real installation, by which it is removed, must outlast this one.
run(([[
  manifest='%s/install_manifest.txt'
  [ ! -e "$manifest" ] || cp "$manifest" manifest
  cmake --install '%s' --prefix '%s'; status=$?
  if [ -e manifest ]; then cp manifest "$manifest"; else rm -f "$manifest"; fi
  exit $status]]):format(build, build, prefix))

t.test("the installed program and a stock Lua print the same wine experiment", function()
  local own = run(("%s/bin/dpwb run %s"):format(prefix, WINE))
  t.contains(own, "Barolo", "BIC")
  t.equal(run(LUA .. WINE), own)
end)

t.test("a stock Lua can start from any part, and has no new globals", function()
  for _, part in ipairs(getmetatable(require "dpwb").parts) do
    local code = [[
      setmetatable(_G, { __newindex = function(_, name) error("a new global: " .. name) end })
      io.write(tostring(require "dpwb.PART" == require("dpwb").PART))]]
    t.equal(run(LUA .. t.file("part.lua", (code:gsub("PART", part)))), "true", part)
  end
end)

t.test("a stock Lua plots, and its errors name the script's line", function()
  local script = t.file(
    "plot.lua",
    [[
    local dpwb = require "dpwb"
    print(dpwb.plot.bars({ 1 }, { title = "one bar" }))
    print(pcall(function() dpwb.data.example "whine" end))]]
  )
  t.contains(run(LUA .. script), "one bar", "plot.lua:3:", 'did you mean "wine"')
end)

t.test(
  "in a stock Lua a map's checkpoint sees edits to the script, a module and a table",
  function()
    t.file("helper.lua", "return 1")
    t.file("x.csv", "x\n1\n")
    t.file(
      "study.lua",
      [[local dpwb, _ = require "dpwb", require "helper"
    dpwb.data.read_csv "x.csv"
    dpwb.map({ 1 }, function() io.write "ran" end, { checkpoint = "work" })]]
    )
    t.equal({ run(LUA .. "study.lua"), run(LUA .. "study.lua") }, { "ran", "" })
    for _, name in ipairs { "study.lua", "helper.lua", "x.csv" } do
      local contents = t.read(t.file(name))
      t.file(name, contents .. "\n")
      t.contains(run("! " .. LUA .. "study.lua"), "other contents of", name)
      t.file(name, contents)
    end
  end
)

t.test("the man page, the manual and the data's credits are there", function()
  t.contains(t.read(prefix .. "/share/man/man1/dpwb.1"), ".TH DPWB 1")
  t.equal(t.read(prefix .. "/share/doc/dpwb/docs/api.md"), t.read "docs/api.md")
  t.equal(t.read(prefix .. "/share/doc/dpwb/data/README.md"), t.read "data/README.md")
end)

t.test("the manual's C example builds against the installed library", function()
  t.file("example.c", t.read("docs/library.md"):match "```c\n(.-)```")
  local library = run(("dirname $(find %s -name libdpwb.so)"):format(prefix)):gsub("\n", "")
  run(("cc example.c -I%s/include -L%s -Wl,-rpath,%s -ldpwb"):format(prefix, library, library))
  local lengths = { 1.0, 1.2, 0.9, 1.1, 1.3, 5.1, 4.8, 5.0, 5.3, 4.9 }
  local bic = require("dpwb").mixture.fit(lengths, { groups = 2 }).bic
  t.equal(run "./a.out", ("BIC %.2f\n"):format(bic))
end)
