local bench = require "bench"
local files = require "dpwb.files"
local report = require "report"
local shell = require "shell"

local LIMIT, AIM = 0.020, 0.005
local REPEAT = 'count=$1; shift; for _ in $(seq "$count"); do "$@" || exit; done'

---@param source string
---@return number seconds from the fork to the exit
local function time_script(source)
  local path, count = bench.scratch .. "script.lua", bench.size(50, 1)
  files.write(path, source)
  return bench.time(function()
    shell.run { "sh", "-c", REPEAT, "sh", count, bench.program, "run", path }
  end) / count
end

---@type bench.Case
return {
  summary = "The whole process, for scripts that do next to nothing.",
  run = function()
    report.add {
      work = "empty script",
      ours = time_script "",
      against = "the limit",
      theirs = LIMIT,
      must = 1,
      aim = LIMIT / AIM,
    }
    report.add {
      work = "script that fits two groups to faithful",
      ours = time_script [[
        local dpwb = require "dpwb"
        dpwb.mixture.fit(dpwb.data.example "faithful", { model = "VVV", groups = 2 })]],
    }
  end,
}
