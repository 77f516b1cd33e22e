local bench = require "bench"
local report = require "report"
local text = require "dpwb.text"

local MEGABYTES_A_ROW = 10 * 8 / 1e6

---@type bench.Case
return {
  summary = "Memory, and growth with the rows: VVV, 10 columns, 8 groups, one thread.",
  run = function()
    local rows = bench.size(1000000, 500)
    local few, many = text.count(rows, "row"), text.count(10 * rows, "row")
    for _, task in ipairs { { "iterate", "10 iterations" }, { "fit", "default fit" } } do
      local small, large = bench.footprint(task[1], rows), bench.footprint(task[1], 10 * rows)
      report.growth(("%s, %s"):format(task[2], many), large, few, small)
      report.memory(
        ("%s, %s"):format(task[2], few),
        small,
        "2 x data + 100 MB",
        2 * rows * MEGABYTES_A_ROW + 100
      )
      report.memory(
        ("%s, %s"):format(task[2], many),
        large,
        "2 x data",
        20 * rows * MEGABYTES_A_ROW
      )
    end
  end,
}
