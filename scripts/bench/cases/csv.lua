local bench = require "bench"
local dpwb = require "dpwb"
local files = require "dpwb.files"
local inputs = require "inputs"
local peers = require "peers"
local report = require "report"

---@param x dpwb.Frame
---@return number
local function absolute_sum(x)
  local sum = 0
  for _, name in ipairs(x:names()) do
    for _, value in ipairs(x:column(name)) do
      sum = sum + math.abs(value)
    end
  end
  return sum
end

---@param path string
---@param digits string
local function compare_reading(path, digits)
  local seconds, x = bench.time(function()
    return dpwb.data.read_csv(path)
  end)
  local result = peers.pandas:run("read", { path = path })
  report.add {
    work = ("read %s, %s"):format(inputs.shape(x), digits),
    ours = seconds,
    against = peers.pandas.name,
    theirs = result and result.seconds,
    must = 1,
    agrees = result and bench.is_near(absolute_sum(x), result.sum),
    answer = result and "sum of sizes",
  }
end

---@param x dpwb.Frame
local function compare_writing(x)
  local seconds, path = bench.time(function()
    return inputs.csv(x)
  end)
  local ours = absolute_sum(dpwb.data.read_csv(path))
  local result = peers.pandas:run("write", { x = x, path = path })
  report.add {
    work = "write " .. inputs.shape(x),
    ours = seconds,
    against = peers.pandas.name,
    theirs = result and result.seconds,
    agrees = result and ours == absolute_sum(dpwb.data.read_csv(path)),
    answer = result and "read back",
  }
end

---@param path string of a file with this frame
---@param x dpwb.Frame
local function measure_growth(path, x)
  local small, work = bench.footprint("read", path), "read " .. inputs.shape(x)
  report.memory(work, small, "2 x frame", 2 * 8e-6 * #x * #x:names())
  local contents = files.read(path)
  local body, file = contents:sub(contents:find "\n" + 1), assert(io.open(path, "ab"))
  for _ = 2, 10 do
    assert(file:write(body))
  end
  assert(file:close())
  report.growth("read ten times the rows", bench.footprint("read", path), work, small)
  os.remove(path)
end

---@type bench.Case
return {
  summary = "Reading and writing CSV files of numbers, on one thread.",
  run = function()
    local x = inputs.overlapping(bench.size(1000000, 4000), 10, 8).x
    compare_reading(inputs.csv(x), "every digit")
    local path = inputs.csv(inputs.changed(x, function(value)
      return math.floor(value * 1e6) / 1e6
    end))
    compare_reading(path, "6 decimals")
    measure_growth(path, x)
    compare_reading(inputs.csv(inputs.separated(bench.size(200, 10), 5000, 2).x), "every digit")
    compare_writing(inputs.separated(bench.size(100000, 1000), 10, 8).x)
  end,
}
