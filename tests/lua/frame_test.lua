local dpwb = require "dpwb"
local input = require "dpwb.data.input"
local t = require "testing"

local NaN = 0 / 0
local frame = dpwb.data.frame

local function oils()
  local rows = { { "b", 2, 0.5 }, { "a", 1, NaN }, { false, 2, -1.5 }, { "b", 1, 4.5 } }
  return frame(rows, { "kind", "lot", "acid" })
end

local function fails(message, body, ...)
  local arguments = table.pack(...)
  t.fails(function()
    body(table.unpack(arguments, 1, arguments.n))
  end, "frame_test.lua:", message)
end

t.test("a frame comes from a matrix, records or named columns", function()
  t.equal(frame({ { 1, 2 }, { 3, 4 } }):names(), { "V1", "V2" })
  local records = frame { { b = 1, a = "x", ok = true }, { c = 2.5, ok = false } }
  t.equal(records:names(), { "a", "b", "c", "ok" })
  t.equal(records, { { "x", 1, NaN, "true" }, { false, NaN, 2.5, "false" } })
  t.equal(frame({ x = { 1, 2 }, y = { 3, 4 } }, { "y", "x" }), { { 3, 1 }, { 4, 2 } })
  t.equal(#frame({}, { "a" }), 0)
  fails("row 2 has 1 value, but row 1 has 2", frame, { { 1, 2 }, { 3 } })
  fails('column "V1" must hold numbers, but row 2 is "x"', frame, { { 1 }, { "x" } })
  fails('two columns are named "a"', frame, { { 1, 2 } }, { "a", "a" })
  fails("1 name given for 2 columns", frame, { { 1, 2 } }, "a")
end)

t.test("columns are sequences that cannot change, and integers stay integers", function()
  local lot = oils():column "lot"
  t.equal({ #lot, table.concat(lot, " "), tostring(lot) }, { 4, "2 1 2 1", "{2, 1, 2, 1}" })
  assert(lot[0] == nil and lot[5] == nil)
  local sum = 0
  for i, value in pairs(lot) do
    sum = sum + i * value
  end
  t.equal(sum, 14)
  fails("cannot be changed", table.sort, lot)
end)

t.test("columns are picked, dropped and added by name", function()
  local f = oils()
  t.equal(f:select({ "acid", "kind" }):row(1), { 0.5, "b" })
  t.equal({ f:drop("lot"):names(), f:numeric():names() }, { { "kind", "acid" }, { "lot", "acid" } })
  t.equal(f:with("lot", { 7, 8, 9, 10 }):with("site", "A"):row(2), { "a", 8, NaN, "A" })
  local doubled = f:with("twice", function(row, i)
    return 2 * row.lot + i
  end)
  t.equal({ doubled:column "twice", f:column "lot" }, { { 5, 4, 7, 6 }, { 2, 1, 2, 1 } })
  fails('there is no column "acdi"; did you mean "acid"?', f.column, f, "acdi")
  fails('column "x" has 2 rows, but the frame has 4', f.with, f, "x", { 1, 2 })
  fails("there is no row 5", f.row, f, 5)
  fails("call it with a colon", f.drop, "kind")
end)

t.test("rows are taken, filtered and appended", function()
  local f = oils()
  t.equal(f:take { 4, 4, 3 }, { { "b", 1, 4.5 }, { "b", 1, 4.5 }, { false, 2, -1.5 } })
  fails("index 2 is 5", f.take, f, { 1, 5 })
  local kept = f:filter(function(row)
    return row.kind == "b" and row[2] == 1
  end)
  t.equal(kept, { { "b", 1, 4.5 } })
  local joined =
    f:append(frame { { acid = 1, lot = 3, kind = "c" }, { acid = 2, lot = 4, kind = "a" } })
  t.equal(joined:column "kind", { "b", "a", false, "b", "c", "a" })
  t.equal(f:append(f:take(1):with("kind", NaN)):row(5), { false, 2, 0.5 })
  fails('the appended frame has no column "lot"', f.append, f, f:drop "lot")
  fails("numbers in one frame and text in the other", f.append, f, f:with("lot", "x"))
end)

t.test("sorting is stable, with missing cells last", function()
  local f = oils()
  t.equal(f:sort("kind"):column "acid", { NaN, 0.5, 4.5, -1.5 })
  t.equal(f:sort("acid", { descending = true }):column "acid", { 4.5, 0.5, -1.5, NaN })
  t.equal(f:sort({ "lot", "kind" }, { descending = "lot" }):column "acid", { 0.5, -1.5, NaN, 4.5 })
  local values = { math.huge, -math.huge, 0.0, -0.0, 5e-324, -5e-324 }
  for i = #values + 1, 3000 do
    values[i] = dpwb.random.t(1)
  end
  local sorted = frame(values):sort("V1"):column "V1"
  table.sort(values)
  t.equal(sorted, values)
end)

t.test("groups are summarized without their missing cells", function()
  local f = oils()
  t.equal(
    f:summarize { by = "kind" },
    { { "a", 1, 1, NaN }, { "b", 2, 1.5, 2.5 }, { false, 1, 2, -1.5 } }
  )
  local all = f:summarize { columns = "acid", statistics = { "sum", "median", "sd", "min", "max" } }
  t.equal(all:names(), { "count", "acid_sum", "acid_median", "acid_sd", "acid_min", "acid_max" })
  t.near(all, { { 4, 3.5, 0.5, math.sqrt(28 / 3), -1.5, 4.5 } }, 1e-14)
  t.equal(#f:summarize { by = { "kind", "lot" } }, 4)
end)

t.test("z-scores use divisor n - 1, or another frame's centres and scales", function()
  local train = frame { x = { 1e9 - 1, 1e9, 1e9 + 1, NaN }, kind = { "a", "b", "a", "b" } }
  t.equal(train:standardize():column "x", { -1, 0, 1, NaN })
  t.contains(train:standardize():drop "kind", "standardized")
  local new = frame { x = { 1e9 + 3 } }
  t.equal(new:standardize { like = train }, { { 3 } })
  t.equal(new:standardize { like = train:standardize() }, { { 3 } })
  fails('column "x" is constant', train.standardize, frame { x = { 0.1, 0.1, 0.1 } })
end)

t.test("data is matched by name or by position, and bad cells are named", function()
  t.equal(input.matching(oils(), { "acid", "lot" }).columns[2], { 2, 1, 2, 1 })
  t.equal(
    input.matching({ { 1, 2 } }, { "b", "a" }),
    { names = { "b", "a" }, columns = { { 1 }, { 2 } } }
  )
  t.equal(input.numeric({ 1, 2, 3 }).rows, 3)
  fails('no column "wax"', input.matching, oils(), { "wax" })
  fails("has 2 columns, but needs 3", input.matching, { { 1, 2 } }, { "a", "b", "c" })
  fails('column "kind" holds text', input.numeric, oils())
  fails('column "V1" is infinite in row 2', input.numeric, { 1, math.huge })
  fails("no rows", input.numeric, {})
  fails(
    'column "acid" has one in row 2',
    input.require_complete,
    input.numeric(oils():numeric()),
    "it"
  )
end)

t.test("moments take weights as frequencies", function()
  local moments = input.moments(input.numeric { 1, 5, NaN }, { 3, 1, 1 })
  t.equal(moments[1], { count = 4, mean = 2, variance = 4 })
end)

t.test("labels are coded in order of first appearance", function()
  t.equal(
    { input.labels { "b", "", 2.0, false, "b", 2, NaN } },
    { { 1, false, 2, false, 1, 2, false }, { "b", 2 } }
  )
  t.equal(
    { input.labels(oils():take({ 2, 3, 1 }):column "kind") },
    { { 1, false, 2 }, { "a", "b" } }
  )
  t.equal({ input.labels(oils():column "acid") }, { { 1, false, 2, 3 }, { 0.5, -1.5, 4.5 } })
  t.equal(#input.labels { [1] = "a", [9] = "b" }, 9)
  fails("item 2 of the labels must be a number or a string", input.labels, { 1, {} })
end)

t.test("the bundled data sets have their published sizes", function()
  local sizes = {
    wine = { 178, 13 },
    olive = { 572, 8 },
    mayonnaise = { 162, 351 },
    iris = { 150, 4 },
    faithful = { 272, 2 },
    crabs = { 200, 5 },
    banknote = { 200, 6 },
    penguins = { 344, 4 },
  }
  for name, size in pairs(sizes) do
    local example = dpwb.data.example(name)
    t.equal({ #example, #example:numeric():names() }, size, name)
  end
  local classes = dpwb.data.example("wine"):summarize { by = "Class" }
  t.equal(
    classes:select { "Class", "count" },
    { { "Barbera", 48 }, { "Barolo", 59 }, { "Grignolino", 71 } }
  )
end)

t.test("simulated groups are equally likely, with unit noise about their means", function()
  local x, labels = dpwb.data.simulate { rows = 30000, columns = 2, groups = 3 }
  for _, group in ipairs(x:with("g", labels):summarize { by = "g", statistics = "sd" }) do
    t.near(group.count, 10000, 400)
    t.near({ group.V1, group.V2 }, { 1, 1 }, 0.04)
  end
  local across =
    input.moments(input.numeric(dpwb.data.simulate({ rows = 1, columns = 20000 }):row(1)))[1]
  t.near(across.mean, 2.5, 0.3)
  t.near(across.variance, 25 ^ 2 / 12 + 25 + 1, 3)
  t.equal(dpwb.data.simulate { seed = 4 }, (dpwb.data.simulate { seed = 4 }))
  assert(dpwb.data.simulate():row(1)[1] ~= dpwb.data.simulate():row(1)[1])
end)

t.test("summarize gives quantiles as R's quantile does", function()
  local x = dpwb.data.frame { v = { 7, 1, 0 / 0, 3, 15, 2 } }
  local found = x:summarize { statistics = "median", quantiles = { 0, 0.025, 0.9, 1 } }
  t.equal(found:names(), { "count", "v_median", "v_q0", "v_q2.5", "v_q90", "v_q100" })
  t.near(found:row(1), { 6, 3, 1, 1.1, 11.8, 15 }, 1e-12)
end)

t.test("with and drop leave every earlier frame as it was, on any branch", function()
  math.randomseed(1)
  local versions = { { frame = frame { a = { 0 } }, names = { "a" }, cells = { 0 } } }
  for step = 1, 1500 do
    local from = versions[math.random() < 0.95 and #versions or math.random(
      math.max(#versions - 3, 1),
      #versions
    )]
    local own = { names = { table.unpack(from.names) }, cells = { table.unpack(from.cells) } }
    local name = "c" .. math.random(600)
    local j = require("dpwb.lists").position(own.names, name)
    if j and math.random() < 0.5 then
      own.frame = from.frame:drop(name)
      table.remove(own.names, j)
      table.remove(own.cells, j)
    else
      own.frame, j = from.frame:with(name, { step }), j or #own.names + 1
      own.names[j], own.cells[j] = name, step
      t.equal(own.frame:column(step % 50 == 0 and j or name)[1], step)
    end
    table.insert(versions, own)
  end
  assert(#versions[#versions].names > 256, "the tree has too few levels")
  for k = 1, #versions, 13 do
    t.equal(versions[k].frame:names(), versions[k].names)
    t.equal(versions[k].frame:row(1), versions[k].cells)
  end
end)

t.test("a loop of with or drop takes memory in proportion to the columns", function()
  local function kilobytes(columns)
    local kept = { frame { V0 = { 1, 2 } } }
    collectgarbage()
    local before = collectgarbage "count"
    for j = 1, columns do
      kept[#kept + 1] = kept[#kept]:with("V" .. j, function(row)
        return row["V" .. j - 1] + 1
      end)
    end
    for j = 0, columns - 1 do
      kept[#kept + 1] = kept[#kept]:drop("V" .. j)
    end
    collectgarbage()
    local used = collectgarbage "count" - before
    t.equal(kept[#kept]:row(2), { columns + 2 })
    return used
  end
  assert(kilobytes(2400) < 10 * kilobytes(300))
end)

t.test("a replaced column is freed, and a frame travels as it is read", function()
  local serialize = require "dpwb.serialize"
  local first = frame({ a = { 1 } }):with("b", { 2 })
  local second = first:with("b", { 3 })
  local weak = setmetatable({ second:column "b" }, { __mode = "v" })
  second = second:with("b", { 4 })
  collectgarbage()
  assert(not weak[1], "it is kept alive")
  t.equal(serialize.unpack(serialize.pack(second)):row(1), { 1, 4 })
  t.equal(serialize.checksum(first), serialize.checksum(frame { a = { 1 }, b = { 2 } }))
end)
