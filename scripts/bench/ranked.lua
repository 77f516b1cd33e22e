-- One task on however many ranks a launcher has started: see cases/ranks.lua.
local dpwb = require "dpwb"
local ranks = require "dpwb.ranks"

local task, path, groups = ...
local x = dpwb.data.read_csv(path, { distributed = task == "fit" })
local options = task == "fit" and { models = "VVV", groups = tonumber(groups) }
  or { groups = dpwb.range(1, tonumber(groups) or 1) }

local start = dpwb.clock()
local best = dpwb.mixture.grid(x, options):best()
print("@seconds " .. dpwb.clock() - start)
print(("@loglik %a"):format(best.loglik))

local status <close> = assert(io.open "/proc/self/status")
local peaks = ranks.all("memory", status:read("a"):match "VmHWM:%s*(%d+)" * 1024 / 1e6)
print("@megabytes " .. math.max(table.unpack(peaks)))
