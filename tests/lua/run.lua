-- Runs the tests of one file: dpwb run tests/lua/run.lua tests/lua/NAME_test.lua [part of a name]
package.path = arg[0]:match "(.*)/" .. "/?.lua;" .. package.path
local dpwb = require "dpwb"
local testing = require "testing"

dofile(arg[1])
local passed, failed = 0, 0
for _, case in ipairs(testing.cases) do
  if case.name:find(arg[2] or "", 1, true) then
    dpwb.seed(1)
    local ok, message = xpcall(case.body, debug.traceback)
    if ok then
      passed = passed + 1
    else
      failed = failed + 1
      print(("FAILED %s\n%s\n"):format(case.name, message))
    end
  end
end
testing.remove_scratch()
print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0 and passed > 0, true)
