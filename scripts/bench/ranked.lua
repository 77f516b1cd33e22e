-- One task on however many ranks a launcher has started: see cases/ranks.lua.
local dpwb = require "dpwb"
local measured = require "measured"

local task, path, groups = ...
local x = dpwb.data.read_csv(path, { distributed = task == "fit" })
local options = task == "fit" and { models = "VVV", groups = tonumber(groups) }
  or { groups = dpwb.range(1, tonumber(groups) or 1) }

local best = measured(function()
  return dpwb.mixture.grid(x, options):best()
end)
print(("@loglik %a"):format(best.loglik))
