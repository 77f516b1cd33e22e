-- The benchmark's data, and the files that carry it to the peers.
local bench = require "bench"
local dpwb = require "dpwb"
local text = require "dpwb.text"

local inputs = {}

local DISTANCE = 5 -- between two groups' means, typically, in standard deviations of the noise
local FACTORS = 5
local PACKED_AT_ONCE = 1000

---@class bench.Sample
---@field x dpwb.Frame
---@field labels dpwb.Sequence
---@field groups integer

---@param rows integer
---@param columns integer
---@param groups integer
---@return bench.Sample
local function draw_overlapping(rows, columns, groups)
  local labels, factors, x = {}, {}, nil
  for i = 1, rows do
    labels[i] = math.random(groups)
  end
  for j = 1, columns do
    local k = (j - 1) % FACTORS + 1
    factors[k] = factors[k] or table.move(dpwb.random.normal { count = rows }, 1, rows, 1, {})
    local factor, noise, values = factors[k], dpwb.random.normal { count = rows }, {}
    local means = { table.unpack(dpwb.random.normal { count = groups }) }
    local loadings = { table.unpack(dpwb.random.normal { count = groups }) }
    local scale = DISTANCE / math.sqrt(2 * columns)
    for i = 1, rows do
      local g = labels[i]
      values[i] = scale * means[g] + loadings[g] * factor[i] + noise[i]
    end
    x = x and x:with("V" .. j, values) or dpwb.data.frame { V1 = values }
  end
  return { x = x, labels = dpwb.data.frame({ labels = labels }):column "labels", groups = groups }
end

---@type table<string, bench.Sample>
local samples = {}

---Gaussian groups that overlap, each with correlations of its own from five factors. EM has work
---to do on them, and their posteriors are not all 0 and 1. A shape is drawn once in a run.
---@param rows integer
---@param columns integer
---@param groups integer
---@return bench.Sample
function inputs.overlapping(rows, columns, groups)
  local key = table.concat({ rows, columns, groups }, " ")
  dpwb.seed(bench.options.seed)
  samples[key] = samples[key] or draw_overlapping(rows, columns, groups)
  dpwb.seed(bench.options.seed)
  return samples[key]
end

---The round groups of data.simulate, which in ten columns lie far apart.
---@param rows integer
---@param columns integer
---@param groups integer
---@return bench.Sample
function inputs.separated(rows, columns, groups)
  local shape = { rows = rows, columns = columns, groups = groups, seed = bench.options.seed }
  local x, labels = dpwb.data.simulate(shape)
  return { x = x, labels = labels, groups = groups }
end

---The z-scores of a bundled data set's measurements.
---@param name string
---@return dpwb.Frame
function inputs.bundled(name)
  return (dpwb.data.example(name):numeric():standardize())
end

---A copy in which each value has passed through a function.
---@param x dpwb.Frame
---@param change fun(value: number): number
---@return dpwb.Frame
function inputs.changed(x, change)
  for _, name in ipairs(x:names()) do
    local values = {}
    for i, value in ipairs(x:column(name)) do
      values[i] = change(value)
    end
    x = x:with(name, values)
  end
  return x
end

---Writes a CSV file, which the next call replaces.
---@param x dpwb.Frame
---@return string path
function inputs.csv(x)
  local path = bench.scratch .. "input.csv"
  x:write_csv(path)
  return path
end

---As in "1,000,000 x 10".
---@param x dpwb.Frame
---@return string
function inputs.shape(x)
  return ("%sx %s"):format(text.count(#x, "", ""), text.count(#x:names(), "", ""):sub(1, -2))
end

---@param file file*
---@param values dpwb.Sequence
local function write_doubles(file, values)
  for first = 1, #values, PACKED_AT_ONCE do
    local last = math.min(first + PACKED_AT_ONCE - 1, #values)
    assert(file:write(("d"):rep(last - first + 1):pack(table.unpack(values, first, last))))
  end
end

local paths, file_count = setmetatable({}, { __mode = "k" }), 0

---A file that the drivers read as a matrix: the counts of rows and columns and then each column,
---all as native doubles.
---@param values dpwb.Frame|dpwb.Sequence of numbers
---@return string path
function inputs.file(values)
  if paths[values] then return paths[values] end
  file_count = file_count + 1
  local path = ("%s%d.doubles"):format(bench.scratch, file_count)
  local file <close> = assert(io.open(path, "wb"))
  local x = getmetatable(values) == require "dpwb.data.frame" and values --[[@as dpwb.Frame]]
    or dpwb.data.frame { values = values }
  write_doubles(file, { #x, #x:names() })
  for _, name in ipairs(x:names()) do
    write_doubles(file, x:column(name))
  end
  paths[values] = path
  return path
end

return inputs
