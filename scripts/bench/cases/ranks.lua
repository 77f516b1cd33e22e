local bench = require "bench"
local inputs = require "inputs"
local report = require "report"
local shell = require "shell"

local MPIEXEC = os.getenv "MPIEXEC" or "mpiexec"
local NO_PLUG_IN, NO_PROGRAM = 1, 127
local MEGABYTES_A_ROW = 10 * 8 / 1e6

---@param work string
---@param ... string|number the arguments of ranked.lua
---@return {megabytes: number} two
local function compare(work, ...)
  local command = bench.command("run", 1, bench.folder .. "ranked.lua", ...)
  local one, two = bench.alternate(function(ranks)
    return shell.results((shell.run(shell.join({ MPIEXEC, "-n", ranks }, command))))
  end)
  report.speedup(work, "one rank", one, two)
  return two
end

---@type bench.Case
return {
  summary = "Two MPI ranks of one thread against one rank.",
  run = function()
    local probe = { MPIEXEC, "-n", 2, bench.program, "run", "/dev/null" }
    if select(2, shell.run(probe, { [NO_PLUG_IN] = true, [NO_PROGRAM] = true })) ~= 0 then
      return report.add { work = "two ranks", against = "one rank" }
    end
    local wine = inputs.csv(inputs.bundled "wine")
    local idle = compare("mclust grid, wine", "grid", wine, bench.size(9, 1))
    local medium = inputs.overlapping(bench.size(2000, 100), 10, 4).x
    compare("mclust grid, " .. inputs.shape(medium), "grid", inputs.csv(medium), bench.size(9, 1))
    local x = inputs.overlapping(bench.size(2000000, 4100), 10, 8).x
    local shape = inputs.shape(x)
    local two = compare("distributed VVV fit, " .. shape, "fit", inputs.csv(x), bench.size(8, 1))
    report.memory(
      "the larger of two ranks, " .. shape,
      two,
      "0.6 x data + a rank on wine",
      0.6 * #x * MEGABYTES_A_ROW + idle.megabytes
    )
  end,
}
