local dpwb = require "dpwb"
local testing = require "testing"

local function study(flags)
  local path = testing.file "rows.csv"
  local command = "$DPWB run --threads 1 scripts/experiments/contamination.lua --output %s %s 2>&1"
  local output, status = testing.shell(command:format(path, flags))
  testing.equal(status, 0, output)
  testing.contains(output, "outliers  method    failed")
  return dpwb.data.read_csv(path)
end

testing.test(
  "outliers cost the Gaussian mixture a further group, and the t mixture none",
  function()
    local rows = study "--replicates 2 --shares 0.1"
    testing.equal(#rows, 8)
    for _, row in ipairs(rows) do
      testing.equal(row.groups > 3, row.share > 0 and row.method == "Gaussian")
      assert(row.method == "Gaussian" or row.ari > 0.9)
    end
  end
)

testing.test("a replicate that fails is a row with its error", function()
  local rows = study "--replicates 1 --shares 0.1 --rows 2"
  testing.equal(rows:column "failed", { 1, 1, 1, 1 })
  testing.contains(rows:row(4).error, "only 2 rows")
end)
