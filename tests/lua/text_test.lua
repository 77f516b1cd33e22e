local t = require "testing"
local text = require "dpwb.text"

t.test("numbers and counts", function()
  local shown =
    { text.number(2 / 3), text.number(1234567.8), text.number(0 / 0), text.number(-0.0) }
  t.equal(shown, { "0.666667", "1234568", "NA", "0" })
  t.equal({ text.count(1, "row"), text.count(123456, "row") }, { "1 row", "123,456 rows" })
end)

t.test("a column shares its decimals, and no small number shows as 0", function()
  t.equal(text.cells { values = { 1.5, -20, 0 / 0 } }, { "1.5", "-20.0", "NA" })
  t.equal(text.cells { values = { 100.5, 1e-12 } }, { "100.500000", "1e-12" })
  t.equal(text.cells { values = { 1 / 3, -0.0001 }, decimals = 2 }, { "0.33", "0.00" })
end)

t.test("text cannot drive the terminal", function()
  t.equal(text.clean "a\27[31m\n\u{202E}é\u{9B}", "a\\x1B[31m\\n\\u{202E}é\\u{9B}")
  t.equal(text.clean "caf\xe9", "caf\\xE9")
end)

t.test("columns align by the cells that they take on a screen", function()
  local columns =
    { { name = "wine", values = { "Rose\u{301}", "酒" } }, { name = "n", values = { 5, 12 } } }
  t.equal(text.table(columns), "wine   n\nRose\u{301}   5\n酒    12")
end)

t.test("long tables are elided and wide ones fitted", function()
  local columns, values = {}, {}
  for i = 1, 500 do
    values[i] = i
  end
  for j = 1, 60 do
    columns[j] = { name = "column" .. j, values = values }
  end
  for _, count in ipairs { 8, 60 } do
    local shown = text.table(table.move(columns, 1, count, 1, {}), { width = 50, numbered = true })
    for line in shown:gmatch "[^\n]+" do
      assert(text.display_width(line) <= 50, line)
    end
    t.contains(shown, "…", "500", count == 8 and "column8" or "Not shown: column6")
    assert(not shown:find "250")
  end
end)

t.test("a huge number has an exponent, even among fixed decimals", function()
  t.equal(text.cells { values = { 0.5, -5e299 }, decimals = 2 }, { "0.50", "-5e+299" })
end)
