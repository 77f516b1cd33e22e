-- dpwb.data: where frames come from.
local Frame = require "dpwb.data.frame"
local columns = require "dpwb.data.columns"
local csv = require "dpwb.data.csv"
local files = require "dpwb.files"
local input = require "dpwb.data.input"
local native_files = require "dpwb.native.files"
local native_simulate = require "dpwb.native.simulate"
local schema = require "dpwb.schema"
local topics = require "dpwb.topics"

local data = {}

topics.describe(data, {
  name = "data",
  summary = "Frames: from CSV files, from Lua tables, bundled, or simulated.",
  example = 'print(dpwb.data.example("wine"):summarize { by = "Class" })',
})

local EXAMPLE = schema.choice {
  "wine",
  "olive",
  "mayonnaise",
  "iris",
  "faithful",
  "crabs",
  "banknote",
  "penguins",
}

---@param name string
---@return dpwb.Frame
function data.example(name)
  local path = ("data/%s.csv"):format(schema.check("the name", EXAMPLE, name))
  local pieces = files.pieces_of(native_files.embedded(path) --[[@as string]])
  return (csv.parse(pieces, { name = path, separator = "," }))
end

topics.describe(data.example, {
  name = "data.example",
  call = "(name)",
  summary = "A bundled data set: " .. EXAMPLE.expects .. ".",
  details = "All but faithful have the true group in a first column, Class. Their sources and "
    .. "licences are in data/README.md.",
  returns = "a frame",
  example = 'print(dpwb.data.example "penguins")',
})

local READ_OPTIONS = schema.new(csv.READ_OPTIONS.options, {
  {
    "distributed",
    schema.boolean,
    "Under MPI, each rank keeps only its shard of the rows. The path may then be a list of files.",
  },
})

---@param path string|string[]
---@param options? dpwb.DataReadCsvOptions
---@return dpwb.Frame
function data.read_csv(path, options)
  local checked = READ_OPTIONS:check(options)
  local read = checked.distributed and require("dpwb.data.distributed").read or csv.read
  checked.distributed = nil
  return (
    read(path --[[@as string]], checked)
  )
end

topics.describe(data.read_csv, {
  name = "data.read_csv",
  call = "(path, options)",
  summary = 'Reads a CSV file as people save them; "-" is standard input.',
  details = "The separator, the decimal mark and a title above the header are detected. Where a "
    .. "file is ambiguous, the error gives the line, the column and the option that settles it.",
  options = READ_OPTIONS,
  returns = "a frame of number and text columns",
  example = [[
local path = os.tmpname()
io.open(path, "w"):write("Oils of May\n\nsample;acidity\nA;0,31\nB;n.d.\n"):close()
print(dpwb.data.read_csv(path, { missing = "n.d." }))
os.remove(path)]],
})

local NAMES = schema.list(schema.string)

---@param rows dpwb.Sequence|table<string, dpwb.Sequence>
---@param names? string|string[]
---@return dpwb.Frame
function data.frame(rows, names)
  local checked = names ~= nil and schema.check("the names", NAMES, names) or nil
  if checked and Frame.is(rows) then
    return rawset(Frame.new(checked, rows._columns), "_reading", rows._reading)
  end
  return (input.frame(rows, checked))
end

topics.describe(data.frame, {
  name = "data.frame",
  call = "(rows, names)",
  summary = "A frame from a matrix, from records, or from a table of named columns.",
  details = "The names are optional. Without them a matrix gets V1, V2 and so on, and named "
    .. "columns are in alphabetical order. A field that a record lacks is missing.",
  returns = "a frame",
  example = [[
print(dpwb.data.frame({ { 1, 2.5 }, { 2, 3.5 } }, { "dose", "response" }))
print(dpwb.data.frame { { model = "VVV", bic = -574.0 }, { model = "EEE" } })
print(dpwb.data.frame { x = { 1, 2, 3 }, y = { 1, 4, 9 } })]],
})

local SIMULATE_OPTIONS = schema.new {
  { "rows", schema.integer { least = 1, most = 1 << 31 }, "The rows.", default = 100 },
  { "columns", schema.integer { least = 1, most = 1000000 }, "The columns.", default = 2 },
  { "groups", schema.integer { least = 1, most = 10000000 }, "The groups.", default = 3 },
  schema.seed,
}

---@param options? dpwb.DataSimulateOptions
---@return dpwb.Frame
---@return dpwb.Sequence labels
function data.simulate(options)
  local values, labels = native_simulate.groups(SIMULATE_OPTIONS:check(options))
  return Frame.new(columns.default_names(#values), values), labels
end

topics.describe(data.simulate, {
  name = "data.simulate",
  call = "(options)",
  summary = "Draws rows from round Gaussian groups.",
  details = "Each column's centre is from U(-10, 15) and its groups' means from N(centre, 5²). "
    .. "Each row picks a group uniformly and adds N(0, 1) noise.",
  options = SIMULATE_OPTIONS,
  returns = "a frame, and the true labels",
  example = [[
local x, labels = dpwb.data.simulate { rows = 300, columns = 2, groups = 3 }
print(x:with("group", labels):summarize { by = "group" })]],
})

return data
