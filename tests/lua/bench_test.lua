-- The benchmark runs, at small sizes and without peers. Nothing here depends on a time.
local t = require "testing"

local function bench(words)
  return t.shell('"$DPWB" run scripts/bench/run.lua ' .. words .. " 2>&1")
end

t.test("every case runs, and peers that are left out are reported as skipped", function()
  local output, status = bench "--quick --no-peers --markdown --seed 7"
  t.equal(status, 0, output)
  t.contains(output, "Seed 7;", "| skipped", "Peers: none.", "Targets: 0 met, 0 short.")
  for name in t.shell("ls scripts/bench/cases"):gmatch "(%S+)%.lua" do
    assert(output:find("\n### " .. name .. "\n\n[^\n]+\n\n| work "), name .. " has no table")
  end
end)

t.test("an unknown case is a wrong call that lists the cases", function()
  local output, status = bench "itertion"
  t.equal(status, 2)
  t.contains(output, 'unknown case "itertion"', "iteration")
end)
