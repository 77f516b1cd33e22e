-- Runs under `ulimit -v`, where OpenBLAS would try for ever to map a buffer.
local t = require "testing"

-- With 60 columns the Cholesky factors are OpenBLAS's.
local FIT = [[
local dpwb = require "dpwb"
local x = dpwb.data.simulate { rows = 300, columns = 60, groups = 2 }
local function fit() return dpwb.mixture.fit(x, { model = "EEE", groups = 2, starts = 4 }).loglik end
]]

local FILL = [[
local ballast, piece = {}, ("x"):rep(1 << 20)
while pcall(function() ballast[#ballast + 1] = piece .. #ballast end) do end
for _ = 1, 40 do table.remove(ballast) end
collectgarbage()
]]

local function run(kilobytes, source, program)
  local command = "ulimit -v %s; OMP_NUM_THREADS=1 timeout -s KILL 60 %s %s 2>&1"
  local script = t.file("script.lua", source)
  return t.shell(command:format(kilobytes, program or "$DPWB run --threads 4", script))
end

t.test("with no room for OpenBLAS a run says so", function()
  local output, status = run(150000, FIT .. "print(fit())")
  t.contains(output, "not enough memory", "ulimit -v")
  t.equal(status, 1)
end)

t.test("so does the module in a stock Lua", function()
  local build = os.getenv("DPWB"):match "(.*)/"
  local lua = ("env LUA_CPATH_5_4='%s/?.so' OPENBLAS_NUM_THREADS=1 lua5.4"):format(build)
  local load = ('assert(package.loadlib("%s/dpwb.so", "*")) '):format(build)
  t.contains(run(400000, load .. FILL .. FIT .. "print(fit())", lua), "not enough memory: OpenBLAS")
end)

t.test("a tight limit costs threads, and changes no result", function()
  local source = FIT .. 'print(dpwb.threads(), ("%a"):format(fit()))'
  local loglik = run("unlimited", source):match "^4\t(.*)"
  t.equal(run(400000, source), "1\t" .. loglik)
  t.equal(run(8000000, source), "4\t" .. loglik)
end)

t.test("a fit works beside data that nearly fills the limit", function()
  t.equal({ run(400000, FIT .. FILL .. "print(fit() < 0)") }, { "true\n", 0 })
end)
