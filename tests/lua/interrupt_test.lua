-- Ctrl-C in coroutines and background jobs.
local t = require "testing"

local function run(source, before)
  local command = "timeout -s KILL 30 sh -c '%s exec $DPWB run %s' 2>&1"
  return t.shell(command:format(before or "", t.file("script.lua", source)))
end

t.test("Ctrl-C stops a loop in any coroutine, and no caller can swallow it", function()
  local spin = [[
    local function spin()
      io.popen "kill -INT $PPID"
      while true do end
    end
    local create, resume, wrap = coroutine.create, coroutine.resume, coroutine.wrap
  ]]
  for _, call in ipairs {
    "wrap(spin)()",
    "resume(create(spin))",
    "wrap(function() while true do resume(create(spin)) end end)()",
    "local co = wrap(function() coroutine.yield() spin() end) co() pcall(co)",
    "wrap(function() wrap(coroutine.yield)() spin() end)()",
  } do
    t.equal({ run(spin .. call .. " print 'went on'") }, { "dpwb: interrupted\n", 130 }, call)
  end
end)

t.test("a job that was started with Ctrl-C ignored lives", function()
  local source = 'io.popen("kill -INT $PPID"):close() print "alive"'
  t.equal({ run(source, 'trap "" INT;') }, { "alive\n", 0 })
end)

t.test("coroutines behave as in a stock Lua", function()
  local script = t.file(
    "coroutines.lua",
    [[
    local echo = coroutine.wrap(function(...) print(coroutine.yield(...)) return nil, 2, nil end)
    print(echo(1, nil, false)) print(echo()) print(pcall(function() echo() end))
    local broken = coroutine.wrap(function()
      local _ <close> = setmetatable({}, { __close = function(_, e) print("closed", e) error "later" end })
      error "first"
    end)
    print(pcall(function() broken() end))
    local own; own = coroutine.wrap(function() print(pcall(function() own() end)) end) own()
    local box = {}
    print(select(2, pcall(coroutine.wrap(error), box)) == box)
    print(pcall(function() coroutine.resume(1) end)) print(pcall(function() coroutine.wrap() end))
    print(coroutine.resume(coroutine.running()))
    local function nest(depth) return depth == 0 and "deep" or (coroutine.wrap(nest)(depth - 1)) end
    print(nest(150))]]
  )
  t.equal({ t.shell("$DPWB run " .. script) }, { t.shell("lua5.4 " .. script) })
end)

t.test("Ctrl-C stops the refits of replicates", function()
  local start = [[
    local dpwb = require "dpwb"
    local x, many = dpwb.data.example "iris", { replicates = 1000000 }
    local fit = dpwb.mixture.fit(x:drop "Class", { model = "teigen:UUUU", groups = 3 })
    io.popen "sleep 0.3; kill -INT $PPID"
  ]]
  for _, call in ipairs {
    "fit:bootstrap(x, many)",
    'fit:relate(x, "Class", many)',
    'dpwb.mixture.test_groups(x:drop "Class", { model = "VVV", replicates = 1000000 })',
  } do
    t.equal({ run(start .. call .. " print 'went on'") }, { "dpwb: interrupted\n", 130 }, call)
  end
end)
