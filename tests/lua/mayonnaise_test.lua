local t = require "testing"

t.test("the mayonnaise experiment finds hidden oils, and flags an unseen one", function()
  local call =
    "$DPWB run scripts/experiments/mayonnaise.lua --models CCC --factors 16 --unseen oil4"
  local output, status = t.shell(call .. " 2>&1")
  t.equal(status, 0, output)
  assert(tonumber(output:match "Of 42 hidden spectra, ([%d.]+)%%") >= 90, output)
  local unseen, genuine = output:match "oil4 +(%d+) of 24 +(%d+) of 36"
  assert(tonumber(unseen) > 12 and tonumber(genuine) <= 3, output)
end)
