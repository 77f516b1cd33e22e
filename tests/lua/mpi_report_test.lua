-- A report under MPI.
local launcher = require "launcher"
local t = require "testing"

t.test("two ranks write one page, with the bytes of one rank's", function()
  local script = [[
dpwb.data.example("faithful"):select({ 1 }):write_csv "x.csv"
local x = dpwb.data.read_csv("x.csv", { distributed = true })
dpwb.mixture.fit(x, { model = "VVV", groups = 2 }):report "-"]]
  local alone, together = launcher.run(1, script), launcher.run(2, script)
  t.contains(alone, "272 rows into 2 groups", "<img")
  launcher.equal_text(together, alone, "the page")
end)
