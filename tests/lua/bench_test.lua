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

-- Runs the case `large` against a stand-in for Python.
local function against(script)
  local python = t.file("python3", "#!/bin/sh\n" .. script)
  local command = "chmod +x '%s' && PATH='%s':$PATH \"$DPWB\" run scripts/bench/run.lua %s 2>&1"
  return t.shell(command:format(python, t.file "", "--quick large"))
end

t.test("a peer with a better answer fails the run, and one with a worse answer does not", function()
  local output, status = against "echo @seconds 1; echo @loglik 0"
  t.equal(status, 1)
  t.contains(output, "DIFFER", "differing answers: 2.")
  output, status = against "echo @version 9.9; echo @seconds 1; echo @loglik -1e9"
  t.equal(status, 0)
  t.contains(output, "agree", "scikit-learn 9.9")
end)

t.test("a missing peer is skipped, and a broken one is a failure", function()
  local output, status = against "exit 77"
  t.equal(status, 0)
  t.contains(output, "skipped", "scikit-learn (not installed)")
  output, status = against "echo out of cheese; exit 3"
  t.equal(status, 1)
  t.contains(output, "FAILED", "out of cheese")
end)

t.test("another dpwb with a better answer fails the run, and a worse one does not", function()
  local function beside(score)
    local other = t.file("dpwb", "#!/bin/sh\necho @seconds 1; echo @cpu 1; echo @score " .. score)
    t.shell(("chmod +x '%s'"):format(other))
    return bench(("--quick --against '%s' --only tall released"):format(other))
  end
  local output, status = beside "0"
  t.equal(status, 1)
  t.contains(output, "DIFFER", "differing answers: 1.")
  output, status = beside "-1e9"
  t.equal(status, 0)
  t.contains(output, "agree: BIC +")
end)

t.test("an unknown case is a wrong call that lists the cases", function()
  local output, status = bench "itertion"
  t.equal(status, 2)
  t.contains(output, 'unknown case "itertion"', "iteration")
end)
