local json = require "dpwb.native.json"
local sequence = require "dpwb.native.sequence"
local t = require "testing"

t.test("keys are sorted, and sequences are arrays", function()
  local text = json.encode { b = sequence.numbers { 1, 2.5 }, a = { 1, true, 'é"' }, c = {} }
  t.equal(text:gsub("%s", ""), '{"a":[1,true,"é\\""],"b":[1.0,2.5],"c":[]}')
  t.equal(json.decode '{"a": [null, "\\u00e9", -3]}', { a = { false, "é", -3 } })
end)

t.test("every finite double and integer comes back with the same bits", function()
  local values = { -0.0, 5e-324, 1.7976931348623157e308, 1e15, math.maxinteger, math.mininteger }
  while #values < 5000 do
    local value = string.unpack("d", string.pack("j", math.random(0)))
    if math.abs(value) < math.huge then table.insert(values, value) end
  end
  local back = json.decode(json.encode(values))
  for i, value in ipairs(values) do
    t.equal(("%q"):format(back[i]), ("%q"):format(value))
  end
end)

t.test("what JSON cannot hold is refused by its key", function()
  local loop = {}
  loop.next = loop
  for expected, value in pairs {
    ["not finite"] = { 1, 0 / 0 },
    ["not UTF-8"] = "\255",
    ["a key with a zero byte"] = { ["a\0b"] = 1 },
    ["a function"] = print,
    ["neither a list nor a record"] = { 1, a = 2 },
  } do
    t.fails(function()
      json.encode { first = "x", mean = value }
    end, '"mean"', expected)
  end
  t.fails(function()
    json.encode(loop)
  end, "contains itself")
end)

t.test("damaged text gives nil and the place", function()
  for text, expected in pairs {
    ['{\n"a": [1,'] = "line 2, column 8",
    ['{"a": 1, "a": 2}'] = "duplicate",
    [("["):rep(200) .. ("]"):rep(200)] = "more than 100 levels",
    [("["):rep(100000)] = "depth",
  } do
    local value, problem = json.decode(text)
    t.equal(value, nil)
    t.contains(problem, expected)
  end
end)
