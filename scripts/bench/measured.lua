-- Runs the task of a process that the benchmark has started, and prints what shell.results reads.
local dpwb = require "dpwb"
local files = require "dpwb.files"
local ranks = require "dpwb.ranks"

---@return number
local function peak_megabytes()
  return files.read("/proc/self/status"):match "VmHWM:%s*(%d+)" * 1024 / 1e6
end

---Prints the task's time, and the peak memory of the largest rank.
---@generic T
---@param task fun(): T
---@return T
local function measured(task)
  local start = dpwb.clock()
  local result = task()
  print("@seconds " .. dpwb.clock() - start)
  local peaks = ranks.all("memory", peak_megabytes())
  print("@megabytes " .. math.max(table.unpack(peaks)))
  return result
end

return measured
