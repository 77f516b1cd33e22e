-- The benchmark: dpwb beside its peers, on the same input. See docs/performance.md.
-- Each file in cases/ returns a bench.Case, and is chosen by its name.
local bench = require "bench"
local dpwb = require "dpwb"
local flags = require "dpwb.cli.flags"
local report = require "report"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local shell = require "shell"

session.quiet(true) -- runs that are cut short on purpose would each leave a note

---@class bench.Case
---@field summary string
---@field run fun() measures, and calls report.add for each figure

local OPTIONS = schema.new {
  { "quick", schema.boolean, "Small sizes, to try the benchmark out; no target is judged." },
  { "long", schema.boolean, "Add the slowest peers' runs." },
  { "peers", schema.boolean, "--no-peers times dpwb alone.", default = true },
  { "against", schema.string, "Another dpwb program, for the case released." },
  { "only", schema.list(schema.string), "The parts of that case to run." },
  { "markdown", schema.boolean, "Print Markdown." },
  { "seed", schema.integer { least = 1, most = 999999999 }, "Draw an earlier run's input again." },
}

local names = {}
for name in shell.run({ "ls", bench.folder .. "cases" }):gmatch "([%w_]+)%.lua\n" do
  table.insert(names, name)
end

---@param name string
---@return bench.Case
local function load_case(name)
  return (require("cases." .. name))
end

local function print_help()
  print(("Usage: dpwb run %s [options] [cases...]\n\nOptions:"):format(arg[0]))
  for _, option in ipairs(OPTIONS.options) do
    print(("  %-12s %s"):format(flags.name(option), option[3]))
  end
  print "\nCases, all of them by default:"
  for _, name in ipairs(names) do
    print(("  %-12s %s"):format(name, load_case(name).summary))
  end
end

---@return integer
local function fresh_seed()
  local source <close> = assert(io.open("/dev/urandom", "rb"))
  return string.unpack("I4", source:read(4)) % 999999999 + 1
end

local options, chosen = flags.parse(OPTIONS, { ... })
if not (options and chosen) then return print_help() end
for _, name in ipairs(chosen) do
  if not schema.choice(names).accept(name) then
    flags.reject('unknown case "%s"; the cases are %s', name, table.concat(names, ", "))
  end
end
options.seed = options.seed or fresh_seed()

local _ <close> = bench.open(options)
report.begin()
for _, name in ipairs(chosen[1] and chosen or names) do
  local case = load_case(name)
  dpwb.seed(options.seed)
  dpwb.threads(1)
  report.case(name, case)
end
if not report.finish() then error("a case failed, or its answers differ", 0) end
