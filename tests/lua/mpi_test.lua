local launcher = require "launcher"
local testing = require "testing"
local test, equal, contains = testing.test, testing.equal, testing.contains
local run, same_output = launcher.run, launcher.same_output

test("cells, starts and chains give the same bytes on 1, 2 and 3 ranks", function()
  local output = same_output [[
local x = dpwb.data.example("iris"):drop "Class"
local grid = dpwb.mixture.grid(x, { models = { "EEE", "VVV", "VEV" }, groups = { 1, 2, 3 } })
grid:frame():write_csv "-"
local seen = 0
local fit = dpwb.mixture.fit(x, {
  family = "mmtfa", model = "UUC", groups = 2, factors = 1,
  on_iteration = function() seen = seen + 1 end,
})
print(fit, ("%a"):format(fit.loglik), seen == fit.iterations and "observed")
dpwb.map({ seen }, print)
dpwb.dp.mixture(x, { sweeps = 40, chains = 5 }).trace:write_csv "-"
print(dpwb.dp.means(x, { lambda = 3, method = "search" }))]]
  contains(output, "mclust,VEV,3", "observed", "DP-means (search)")
end)

test("a classifier is the same on 1, 2 and 3 ranks", function()
  local output = same_output [[
local x = dpwb.data.example "iris"
local rule = dpwb.classify(x:drop "Class", x:column "Class")
rule.validation.candidates:write_csv "-"
rule:predict(x):frame():write_csv "-"
print(rule)]]
  contains(output, "mclust VVI", "Validated on 150 rows")
end)

test("a map gives the same results, output and files on 1, 2 and 3 ranks", function()
  local output, notes = same_output [[
local log = assert(io.open("log", "w"))
local results = dpwb.map(dpwb.range(1, 12), function(item)
  local x = dpwb.data.simulate { rows = 60 }
  local fit = dpwb.mixture.fit(x, { model = "VVV", groups = 2, starts = 2 })
  print("item", item, math.random(1000))
  io.stderr:write("note " .. item .. "\n")
  log:write(item, " ")
  x:take(1):write_csv "-"
  x:write_csv(item .. ".csv")
  assert(item ~= 7, "seven")
  return { fit = fit, x = x, inner = dpwb.map({ 9, 99 }, function(n) return math.random(n) end) }
end, { on_error = "record" })
log:close()
for _, result in ipairs(results) do
  print(result.error, result.fit and result.fit.labels, result.x, table.unpack(result.inner or {}))
end
print(io.open("log"):read "a", #dpwb.data.read_csv "12.csv", math.random(1000))
print(pcall(dpwb.map, { 1, 2, 3, 4 }, function(item) print(item); assert(item < 2, "late") end))]]
  contains(output, "1 2 3 4 5 6 7 8 9 10 11 12 \t60", "seven", "1\n2\nfalse", "late (in item 2)")
  contains(notes, "note 1\nnote 2\n")
end)

test("items go to whichever rank is free", function()
  -- The first item lasts until all the others are done, which no fixed division would allow.
  local output, _, status = run(
    3,
    [[
local ranks = dpwb.map(dpwb.range(1, 9), function(item)
  os.execute "sleep 0.03"
  for other = 2, item == 1 and 9 or 0 do
    while not io.open("done" .. other) do os.execute "sleep 0.02" end
  end
  io.open("done" .. item, "w"):close()
  return rank
end)
for item = 2, 9 do print(ranks[item] ~= ranks[1]) end]]
  )
  equal({ output, status }, { ("true\n"):rep(8), 0 })
end)

test("a change to an outer variable gets a note", function()
  local _, notes = run(2, "local seen = {} dpwb.map({ 1, 2 }, function(i) seen[i] = true end)")
  contains(notes, "script.lua:1): its items changed an outer variable")
end)

test("files, commands and standard input act once", function()
  local output = same_output(
    [[
local file = assert(io.open("appended", "a"))
file:write "once\n"
print(file:close(), os.execute "echo once >> appended; exit 3")
for line in io.lines "appended" do print(line) end
print(io.popen("echo once >> appended; wc -l < appended"):read "n")
local pipe = io.popen("cat > piped", "w")
pipe:write "return 5"
print(pipe:close(), dofile "piped")
local name = os.tmpname()
local both = io.open(name, "w+")
print(both:write("abc"):seek("set", 1), both:read "a", os.remove(name))
io.output "default"
io.write "by default"
io.close()
io.output(io.stdout)
print(os.rename("default", "renamed"), io.open("renamed"):read "a", os.remove "renamed")
print(io.open("no/such", "w"))
local frame = dpwb.data.read_csv "-"
frame:write_csv "copy.csv"
print(pcall(frame.write_csv, frame, "no/such.csv"))
dpwb.seed(os.time())
print(#dpwb.map(dpwb.data.read_csv "copy.csv", function(row) return row.y end))]],
    { before = "printf 'x,y\\n1,2\\n3,4\\n' |" }
  )
  contains(
    output,
    "true\tnil\texit\t3\nonce\nonce\n3\ntrue\t5\n1\tbc\ttrue\n",
    "by default",
    "\n2\n"
  )
  contains(output, "cannot write no/such.csv")
end)

local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

local MAP = "dpwb.map({ 1, 2, 3, 4, 5, 6 }, function(item) %s end) "
local FIT = 'dpwb.mixture.fit(%s, { model = "V", groups = 1 }) '

for name, case in pairs {
  ["an error on all ranks"] = { 'error "boom"', 1, "script.lua:1: boom" },
  ["an error on one rank"] = { 'if rank == 2 then error "boom" end ' .. MAP:format "", 1, "boom" },
  ["an error while others compute"] = { 'while rank > 0 do end error "boom"', 1, "boom" },
  ["an error in an item"] = { MAP:format 'assert(item ~= 5, "boom")', 1, "boom (in item 5)" },
  ["an error beside endless items"] = {
    MAP:format 'assert(item > 1, "boom") while true do os.execute "sleep 0.1" end',
    1,
    "boom (in item 1)",
  },
  ["a rank that skips a call"] = { "if rank ~= 1 then " .. MAP:format "" .. "end", 1, "diverged" },
  ["a rank with other data"] = { FIT:format "{ 1, 2, 5 + rank // 2 }", 1, "other data or options" },
  ["os.exit(0) on one rank"] = {
    "if rank == 0 then os.exit(0) end " .. MAP:format "",
    1,
    "diverged",
  },
  ["os.exit(3) on one rank"] = { "if rank == 1 then os.exit(3) end", 3, "rank 1 alone has exited" },
  ["os.exit(3) on all ranks"] = { "os.exit(3)", 3 },
  ["os.exit(0) on all ranks"] = { "os.exit(0, true) error()", 0 },
  ["os.exit in an item"] = { MAP:format "if item == 4 then os.exit(4) end" .. "error()", 4 },
} do
  test(name .. " ends the run with at most one message", function()
    local output, notes, status = run(3, 'print "before" ' .. case[1])
    equal({ output, status }, { "before\n", case[2] }, notes)
    equal(count(notes, "dpwb: "), case[3] and 1 or 0, notes)
    contains(notes, case[3])
  end)
end

-- The first item that rank 1 gets sends it the signal, and rank 0 waits for that.
local SIGNAL = MAP:format [[
  if rank == 1 then os.execute "touch lost; kill -%s $PPID" end
  while not io.open "lost" do os.execute "sleep 0.02" end]]

test("a rank that is killed or frozen ends the run", function()
  local output, _, status = run(2, SIGNAL:format "KILL" .. 'print "after"')
  assert(status ~= 0 and not output:find "after")
  local _, notes, frozen =
    run(2, SIGNAL:format "STOP", { before = "DPWB_MPI_TIMEOUT=4 </dev/null" })
  assert(frozen ~= 0)
  equal(count(notes, "dpwb: rank 1 is lost"), 1, notes)
end)

test("a checkpoint goes on with another number of ranks", function()
  local script = [[
local results = dpwb.map(dpwb.range(1, 30), function(item)
  if item == 20 and os.getenv "KILL" then os.execute "kill -9 $PPID" end
  io.open("ran", "a"):write(item, "\n"):close()
  return math.random(1000)
end, { checkpoint = "map" })
local x = dpwb.data.example "faithful"
print(table.concat(results, " "), dpwb.mixture.grid(x, { models = "VVV", groups = { 1, 2, 3 }, checkpoint = "grid" }))]]
  local expected = run(1, script)
  local _, _, status, folder = run(2, script, { before = "KILL=1 </dev/null" })
  assert(status ~= 0)
  equal(run(3, script, { folder = folder }), expected)
  local ran = testing.read(folder .. "/ran")
  assert(count(ran, "\n") < 45, "finished items were run again")
  equal(run(2, script, { folder = folder }), expected)
  equal(testing.read(folder .. "/ran"), ran)
end)

test("a checkpoint knows the files that items have read on any rank", function()
  local script = [[
dpwb.map(dpwb.range(1, 4), function()
  if rank == 1 then io.open("x.csv"):close() end
  os.execute(rank == 1 and "touch read" or "timeout 60 sh -c 'until [ -e read ]; do sleep 0.01; done'")
end, { checkpoint = "map" })]]
  local _, notes, status, folder = run(2, script, { before = "seq 3 > x.csv && </dev/null" })
  equal(status, 0, notes)
  _, notes = run(2, script, { folder = folder, before = "seq 4 > x.csv && </dev/null" })
  contains(notes, "other contents of x.csv")
end)

test("what cannot run on several ranks says so once", function()
  local _, notes, status = run(2, "", { words = "run --record run.json" })
  equal({ status, count(notes, "%-%-record cannot run on several ranks") }, { 2, 1 }, notes)
  _, notes, status = run(2, "", { before = "DPWB_MPI=./none.so </dev/null" })
  equal({ status, count(notes, "cannot run on 2 ranks") }, { 1, 1 }, notes)
end)
