local t = require "testing"

t.test(
  "the mayonnaise experiment finds the oils of new samples, and rejects foreign ones",
  function()
    local output, status = t.shell "$DPWB run scripts/experiments/mayonnaise.lua --unseen oil4 2>&1"
    t.equal(status, 0, output)
    assert(tonumber(output:match "Of 42 new spectra, ([%d.]+)%%") >= 90, output)
    local unseen, genuine = output:match "oil4 +(%d+) of 24 +(%d+) of 36"
    assert(tonumber(unseen) > 12 and tonumber(genuine) <= 3, output)
    genuine, unseen = output:match "Rejected: (%d+) of 12 new genuine spectra,\nand (%d+) of 30"
    assert(tonumber(unseen) > 15 and tonumber(genuine) <= 3, output)
  end
)
