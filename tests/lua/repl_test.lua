local Scope = require "dpwb.repl.scope"
local Terminal = require "terminal"
local complete = require "dpwb.repl.complete"
local dpwb = require "dpwb"
local inspect = require "dpwb.inspect"
local t = require "testing"

local function prompt(columns)
  local terminal = Terminal.start("", columns)
  terminal:wait_for "dpwb> "
  return terminal
end

local function piped(input)
  return t.shell("$DPWB 2>&1 <" .. t.file("input", input))
end

t.test("locals last, are shared with functions, and shadow without overwriting", function()
  local input = [[
    local count, limit <const> = 0, 5
    local function add() count = count + limit end
    add() add()
    count
    _ + 1
    local count, type = "new", 1
    add()
    count, type, _G.type(_G.count)
    if true then local inner = 1 return inner, nil end
    inner]]
  t.equal({ piped(input) }, { "10\n11\nnew\t1\tnil\n1\tnil\nnil\n", 0 })
end)

t.test("an entry may span lines, and an error ends only the entry", function()
  local output = piped "for i = 1, 2 do\nprint(i) -- each\nend\n1 +\n2\nerror 'no'\nx = = 1\n4\n{"
  t.equal(
    output:gsub("symbol[^\n]*", "symbol"),
    table.concat({
      "1\n2\n3\nerror: no\nerror: unexpected symbol\n4",
      "error: the input ended in an unfinished entry\n",
    }, "\n")
  )
  t.equal(piped "1\nexit\n2\n", "1\n")
end)

t.test("tables are shown within the width, however long, deep or circular", function()
  t.equal(
    inspect.text({ 1, "a\n", b = { 0.25 }, [true] = print }, 80),
    '{1, "a\\n", b = {0.25}, [true] = <function>}'
  )
  local circle = { numbers = require("dpwb.native.sequence").numbers(dpwb.range(1, 1000)) }
  circle.again = circle
  local text = inspect.text(circle, 40)
  t.contains(text, "... 980 more", "{...}")
  for line in text:gmatch "[^\n]+" do
    assert(#line <= 40, line)
  end
end)

t.test("a fit's sentences are folded, and its components and posterior are readable", function()
  local fit = dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })
  for line in inspect.text(fit, 40):gmatch "[^\n]+" do
    assert(#line <= 40, line)
  end
  t.contains(inspect.text(fit.components, 80), "[2] =\n    weight  0.35")
  t.contains(inspect.text(fit.posterior, 80), "1  1.0000  0.0000\n")
end)

t.test("completion knows names, members, options, choices and columns", function()
  local scope = Scope.new()
  scope:set("dpwb", dpwb)
  scope:set("flowers", dpwb.data.frame({ { 1, 2 } }, { "petal length", "sepal" }))
  scope:set("fit", dpwb.mixture.fit(dpwb.data.example "faithful", { model = "EII", groups = 1 }))
  for typed, expected in pairs {
    ["fit.|post"] = { "posterior" },
    ["fit.components[1].|w"] = { "weight" },
    ["dpwb.mixture.grid(x, {family = {'mclust', '|pg"] = { "pgmm" },
    ["|flo"] = { "flowers" },
    ["x = 'a' ..|flo"] = { "flowers" },
    ["print(dpwb.|mi"] = { "mixture" },
    ["dpwb.data.|read"] = { "read_csv" },
    ["flowers:|sel"] = { "select" },
    ["flowers:drop '|p"] = { "petal length" },
    ["flowers:select {'sepal', '|"] = { "petal length", "sepal" },
    ["dpwb.data.read_csv(f('(', {}), {missing = {'}'},\n |sep"] = { "separator = " },
    ["dpwb.data.read_csv(path, {decimal = '|"] = { ",", "." },
    ["dpwb.data.simulate{|gro"] = { "groups = " },
    ["flowers:drop('sepal'):standardize {|li"] = { "like = " },
    ["help '|data.rea"] = { "data.read_csv" },
    ["nothing.here.|"] = {},
    ["dpwb.plot.scatter(flowers, {title = 'a', y = '|s"] = { "sepal" },
    ["dpwb.plot.pairs(flowers, {columns = {'sepal', '|p"] = { "petal length" },
    ["flowers:summarize {by = '|s"] = { "sepal" },
    ["dpwb.data.example '|w"] = { "wine" },
    ["flowers:column 'sepal'|"] = {},
  } do
    local before, word = typed:match "^(.*)|(.*)$"
    t.equal(complete(scope, before, word), expected, typed)
  end
  t.equal(complete(scope, 'dpwb.data.read_csv("', "wi"), nil)
  t.equal(complete(scope, 'dpwb.mixture.grid(flowers, {checkpoint = "', "s"), nil)
end)

t.test("on a terminal, Tab completes members and file names", function()
  local path = t.file("measurements.csv", "")
  local terminal <close> = prompt()
  t.equal(terminal:enter "dpwb.vers\t", dpwb.version)
  t.equal(terminal:enter(('"%s\t'):format(path:sub(1, -8))), path)
  terminal:enter "trap = setmetatable({}, {__index = error})"
  t.equal(terminal:enter "trap.x.\t\021 1", "1")
  terminal:type "\004"
  t.equal(terminal:close(), 0)
end)

t.test("history reaches back into the last session", function()
  local first <close> = prompt()
  first:enter "6 * 7"
  first:close()
  local second <close> = prompt()
  t.equal(second:enter "\27[A", "42")
end)

t.test("pasted lines run in turn", function()
  local terminal <close> = prompt()
  t.equal(terminal:enter "\27[200~local a = ('x')\n  :rep(2)\na\n#a\27[201~", "xx\n2")
end)

t.test("Ctrl-C clears an entry or stops a loop, and the variables stay", function()
  local terminal <close> = prompt()
  terminal:enter "local kept = 7"
  terminal:type "for i = 1, 3 do\rhalf"
  terminal:wait_for "... half"
  terminal:type "\003"
  terminal:wait_for "dpwb> "
  terminal:type "print('go' .. 'ing') while true do pcall(error) end\r"
  terminal:wait_for "going"
  terminal:type "\003"
  terminal:wait_for "interrupted"
  terminal:wait_for "dpwb> "
  t.equal(terminal:enter "kept", "7")
end)

t.test("Ctrl-C stops a fit that would take minutes, and the next fit works", function()
  local terminal <close> = prompt()
  terminal:enter "local x = dpwb.data.simulate { rows = 20000, columns = 4, groups = 2 }"
  terminal:enter 'endless = { model = "VVV", groups = 3, tolerance = 0, max_iterations = 1e6 }'
  terminal:type "print('go' .. 'ing') dpwb.mixture.fit(x, endless)\r"
  terminal:wait_for "going"
  os.execute "sleep 0.1"
  terminal:type "\003"
  terminal:wait_for "interrupted"
  terminal:wait_for "dpwb> "
  t.equal(terminal:enter 'dpwb.mixture.fit(x, { model = "EII", groups = 1 }).groups', "1")
end)

t.test("frames, tables and help fit the terminal", function()
  local terminal <close> = prompt(50)
  for _, entry in ipairs { 'dpwb.data.example "wine"', "dpwb.range(1, 99)", "help" } do
    local output = terminal:enter(entry)
    assert(#output > 300, output)
    for line in output:gmatch "[^\n]+" do
      assert(utf8.len(line) <= 50, line)
    end
  end
end)

local LOOPS = [[
  local dpwb = require "dpwb"
  local quick <close> = dpwb.progress("quick", 1)
  quick:step()
  local outer <close> = dpwb.progress("outer", 70)
  for _ = 1, 70 do
    local inner <close> = dpwb.progress("inner", 2)
    os.execute "sleep 0.01"
    outer:step()
  end
  print "finished"]]

t.test("progress shows the outermost long work, and is gone before the next output", function()
  local terminal <close> = Terminal.start(t.file("loops.lua", LOOPS))
  local screen = terminal:wait_for "finished"
  t.contains(screen, "outer [#", " s left", "\r\27[Kfinished")
  assert(not screen:find "inner" and not screen:find "quick", screen)
end)

t.test("progress goes on through a step that takes long", function()
  local script = 'local bar = require("dpwb").progress("slow", 2); local _ = io.read()'
  local terminal <close> = Terminal.start(t.file("slow.lua", script))
  t.contains(terminal:wait_for "1 s so far", "slow [....")
end)

t.test("there is no progress without a terminal, or with --quiet", function()
  local script = t.file("loops.lua", LOOPS)
  local terminal <close> = Terminal.start("--quiet " .. script)
  t.equal(t.shell("$DPWB 2>&1 " .. script), "finished\n")
  t.equal(terminal:wait_for "finished", "finished")
end)

t.test("the habits of R and Python get a hint", function()
  local start = 'x = dpwb.data.example "faithful" fit = dpwb.mixture.fit(x, { groups = 1 })\n'
  for entry, hint in pairs {
    ["y <- 3"] = "assign with =",
    ["fit$bic"] = "write fit.bic",
    ["dpwb.mixture.fit(x, groups = 2)"] = "options go in braces",
    ["dpwb.mixture.fit(x, { groups = 1:3 })"] = "dpwb.range(1, 9)",
    ["dpwb.mixture.fit(x, { groups = [2, 3] })"] = "a list goes in braces",
    ["dpwb.mixture.fit(x, { groups = c(2, 3) })"] = "a list goes in braces",
    ["dpwb.mixture.fit(x, { G = 2 })"] = 'did you mean "groups"?',
    ["dpwb.mixture.fit(x, { family = teigen })"] = "teigen is not defined",
    ["dpwb.mixture:fit(x)"] = "with a dot",
    ["dpwb:range(1, 3)"] = "with a dot",
    ["x:take(1, 5)"] = "several indices go in braces",
    ["fit.BIC"] = 'did you mean "bic"?',
    ["fit.z"] = 'did you mean "posterior"?',
    ["x.waiting"] = 'x:column "waiting"',
  } do
    t.contains(piped(start .. entry), hint)
  end
  t.equal(piped(start .. "fit.factors\nlocal none\n{ a = none }"), "nil\n{}\n")
end)

t.test("a grid's ranking stays in one piece on a terminal of 80 columns", function()
  local text, x = require "dpwb.text", dpwb.data.example("penguins"):drop "Class"
  local grid = dpwb.mixture.grid(x, { family = "pgmm", groups = 2, factors = 1, starts = 1 })
  local width = text.width
  text.width = 80
  local shown = tostring(grid)
  text.width = width
  assert(shown:find "family[^\n]*BIC[^\n]*hits/starts", shown)
end)
