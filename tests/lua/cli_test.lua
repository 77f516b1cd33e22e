local flags = require "dpwb.cli.flags"
local schema = require "dpwb.schema"
local t = require "testing"

-- Runs a script; returns its output, with standard error merged in, and its status.
local function run(source, before, after)
  local path = t.file("script.lua", source)
  return t.shell(("$DPWB %s %s 2>&1 %s"):format(before or "run", path, after or ""))
end

t.test("a script gets its own flags, in arg and in ...", function()
  local source = "print(arg[-1], arg[0]:match '[^/]*$', #arg, arg[1], ...)"
  t.equal({ run(source, "run --seed 3", "--seed -- x") }, {
    "3\tscript.lua\t3\t--seed\t--seed\t--\tx\n",
    0,
  })
  t.equal(run("print(...)", "", "a"), "a\n")
  t.equal(t.shell "echo 'print(...)' | $DPWB run - a", "a\n")
end)

t.test("--seed, --threads and --quiet take effect, with or without the word run", function()
  local source = [[
    local dpwb = require "dpwb"
    require "dpwb.note"("%d notes", 2)
    print(dpwb.seed(), dpwb.threads())]]
  t.equal(run(source, "run --threads=3"), "2 notes\n1\t3\n")
  t.equal(run(source, "--seed -9 --quiet --threads 1"), "-9\t1\n")
end)

t.test("require looks beside the script", function()
  t.file("beside.lua", "return 42")
  t.equal(run "print((require 'beside'))", "42\n")
end)

t.test("a failed script gives one line that names the script's, and status 1", function()
  t.file("broken.lua", "return function()\n\n  error 'inside'\nend")
  for source, expected in pairs {
    ["\nerror 'plain'"] = "script.lua:2: plain",
    ["\nerror('bare', 0)"] = "script.lua:2: bare",
    ["\nerror {message = 'boxed'}"] = "script.lua:2: boxed",
    ["\nassert(io.open '/no/such')"] = "script.lua:2: /no/such: No such file",
    ["\nrequire('dpwb').threads(0)"] = "script.lua:2: the number of threads must be",
    ["require('dpwb').data.raed_csv()"] = 'did you mean "read_csv"?',
    ["\nx = = 1"] = "script.lua:2: unexpected symbol",
    ["\nrequire 'broken'()"] = "script.lua:2)",
    ["\nlocal function f() return 1 + f() end f()"] = "script.lua:2: stack overflow",
  } do
    local output, status = run(source)
    t.contains(output, "dpwb: ", expected)
    t.equal({ select(2, output:gsub("\n", "")), status }, { 1, 1 })
  end
end)

t.test("a wrong call names its cause, with status 2", function()
  for words, expected in pairs {
    ["run"] = "script.lua is missing",
    ["run --sed 1 x.lua"] = 'unknown option "--sed"; did you mean "--seed"?',
    ["run --seed"] = "--seed needs a value",
    ["run --threads 0 x.lua"] = '--threads must be a whole number from 1 to 1024, not "0"',
    ["run absent.lua"] = "cannot open absent.lua",
    ["rnu x.lua"] = 'unknown command "rnu"; did you mean "run"?',
  } do
    local output, status = t.shell("$DPWB " .. words .. " 2>&1 >/dev/null")
    t.contains(output, expected)
    t.equal(status, 2)
  end
end)

t.test("os.exit sets the status, and lost output is a failure", function()
  t.equal({ run "io.write 'kept' os.exit(7)" }, { "kept", 7 })
  local output, status = run("print 'lost'", "run", ">/dev/full")
  t.contains(output, "cannot write the output: No space left")
  t.equal(status, 1)
end)

t.test("Ctrl-C ends a loop with status 130, and pcall cannot swallow it", function()
  local source = [[
    io.popen "sleep 0.05; kill -INT $PPID"
    while true do pcall(function() while true do end end) end]]
  t.equal({ run(source) }, { "dpwb: interrupted\n", 130 })
end)

t.test("--version and --help describe the program", function()
  local version = t.shell "DPWB_ARCH=baseline $DPWB --version"
  t.contains(version, "dpwb " .. require("dpwb").version, "baseline kernels", "OpenBLAS core")
  t.contains(t.shell "$DPWB --help", "Run a Lua script.")
  t.contains(t.shell "$DPWB run --help", "dpwb run [options] script.lua", "--seed N")
end)

t.test("a flag's text is read as its option's kind", function()
  local options = schema.new {
    { "groups", schema.list(schema.integer()), "" },
    { "columns", schema.list(schema.string), "" },
    { "family", schema.list(schema.choice { "mclust", "pgmm" }), "" },
    { "field_separator", schema.string, "" },
    { "standardize", schema.boolean, "", default = true },
  }
  local words = { "a", "--groups", "1:3,7,8..9", "--columns=1100,1102", "--no-standardize" }
  table.move({ "--field-separator", ",", "--", "--b" }, 1, 4, #words + 1, words)
  t.equal({ flags.parse(options, words) }, {
    {
      groups = { 1, 2, 3, 7, 8, 9 },
      columns = { "1100", "1102" },
      field_separator = ",",
      standardize = false,
    },
    { "a", "--b" },
  })
  local _, problem = pcall(flags.parse, options, { "--family", "mclust,pgm" })
  t.contains(problem.wrong_call, 'not "pgm"; did you mean "pgmm"?')
end)

t.test("loading the libraries starts no thread, and children inherit no setting", function()
  t.contains(run "print(io.open '/proc/self/status':read 'a')", "Threads:\t1\n")
  local script = t.file("child.lua", "os.execute 'echo [$OPENBLAS_NUM_THREADS]'")
  t.equal(t.shell("env -u OPENBLAS_NUM_THREADS $DPWB " .. script), "[]\n")
end)

t.test("print shows what a table holds, the same in every run", function()
  t.equal(run "print({ 1, { a = 'b' } }, nil, 2)", '{1, {a = "b"}}\tnil\t2\n')
  local output = run [[
    local grid = require("dpwb").mixture.grid({ 1, 2, 4, 8, 9 }, { groups = 1 })
    print(grid.cells, grid.cells[1], grid:best().posterior[1], grid:best().components)]]
  t.contains(output, "groups = 1")
  assert(not output:find "0x", output)
end)

t.test("the constants of R and Python, and unquoted models, are not taken as nil", function()
  t.contains(run "return { standardize = FALSE }", "script.lua:1: FALSE is not defined")
  t.contains(run "return { model = VVV }", 'needs quotes, as in "VVV"')
  t.equal(run "EEE = 1 print(EEE, other, _G[1])", "1\tnil\tnil\n")
end)
