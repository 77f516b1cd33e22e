local Frame = require "dpwb.data.frame"
local csv = require "dpwb.data.csv"
local dpwb = require "dpwb"
local files = require "dpwb.files"
local t = require "testing"

local function round_trip(frame)
  local path = t.file "out.csv"
  frame:write_csv(path)
  local back, file = dpwb.data.read_csv(path), t.read(path)
  t.equal(back:names(), frame:names(), file)
  for j in ipairs(frame:names()) do
    t.equal(back:column(j), frame:column(j), file)
  end
  return back
end

t.test("plain cells are written plainly", function()
  local frame = Frame.new(
    { "id", "x", "note" },
    { { 1, 2 }, { 0.1, 0 / 0 }, { 'a "b", c', false } }
  )
  t.equal(frame:format "csv", 'id,x,note\n1,0.1,"a ""b"", c"\n2,NA,NA\n')
  frame:select({ "id", "x" }):write_csv(t.file "de.csv", { separator = ";", decimal = "," })
  t.equal(t.read(t.file "de.csv"), "id;x\n1;0,1\n2;NA\n")
end)

t.test("a spreadsheet runs none of the text, and the reader gives it back", function()
  local names = { "`date`", "a_b^2", "=1+1", 'it\'s "x"' }
  local cells = { "=1+1", "+a", "-2+3", "@SUM(A1)", "\t=1", " =1" }
  local frame = Frame.new(names, { cells, cells, cells, cells })
  round_trip(frame)
  assert(not ("\n" .. frame:format "csv"):find '[,\n]"?%s*[-=+@]')
end)

t.test("the name of a lone column is not split at its spaces", function()
  local path = t.file "lone.csv"
  dpwb.data.frame({ { "a" } }, "5 5"):write_csv(path)
  t.equal(dpwb.data.read_csv(path):names(), { "5 5" })
end)

t.test("extreme doubles come back, with their sign", function()
  local values =
    { -0.0, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, math.huge, 2.0 ^ 63 }
  t.equal(1 / round_trip(dpwb.data.frame(values)):row(1)[1], -math.huge)
end)

local FRAGMENTS = { "a", "NA", "1", "007", "2.5", "é", "=", "-", "'", '"', "#", "Inf", "<", "" }
for character in (",;|\t\r\n "):gmatch "." do
  table.insert(FRAGMENTS, character)
end

local function any_text()
  local parts = {}
  for k = 1, math.random(4) do
    parts[k] = FRAGMENTS[math.random(#FRAGMENTS)]
  end
  return table.concat(parts)
end

local function any_number()
  local kinds = {
    string.unpack("d", string.pack("j", math.random(0))),
    math.random(-999, 9999) / 1000,
    math.random(-5, 5),
    math.random() * 10 ^ math.random(-20, 20),
    0 / 0,
  }
  return kinds[math.random(#kinds)]
end

t.test("any frame survives being written and read", function()
  math.randomseed(20)
  local styles = { {}, {}, { separator = "\t" }, { separator = ";", decimal = "," } }
  for _ = 1, 1000 do
    local rows, names, columns, is_taken = math.random(6), {}, {}, {}
    for j = 1, math.random(4) do
      repeat
        names[j] = any_text()
      until not is_taken[names[j]]
      is_taken[names[j]], columns[j] = true, {}
      local is_text = math.random(2) == 1
      for i = 1, rows do
        columns[j][i] = is_text and any_text() or any_number()
        if is_text and i > 1 and math.random(8) == 1 then columns[j][i] = false end
      end
    end
    local style = styles[math.random(#styles)]
    local file = csv.pieces(Frame.new(names, columns), style)()
    local settings = { name = file, separator = style.separator, decimal = style.decimal }
    local back = csv.parse(files.pieces_of(file), settings)
    t.equal(back:names(), names, file)
    for j, column in ipairs(columns) do
      t.equal(back:column(j), column, file)
    end
  end
end)

t.test("text that could not be read back is refused, and the old file stays", function()
  local path = t.file("kept.csv", "old")
  t.fails(function()
    dpwb.data.frame({ "caf\xe9" }):write_csv(path)
  end, "UTF-8")
  t.equal(t.read(path), "old")
end)

t.test("Markdown and LaTeX show users' text as it is", function()
  local frame = Frame.new({ "a_b^2", "x" }, { { "`c`|*d*", "[5%]" }, { -1.5, 20 } })
  t.equal(
    frame:format "markdown",
    [[
| a\_b\^2      |    x |
| ------------ | ---: |
| \`c\`\|\*d\* | -1.5 |
| \[5%\]       | 20.0 |
]]
  )
  local latex = frame:format("latex", { decimals = 2 })
  t.contains(latex, "\\begin{tabular}{lr}", "a\\_b\\textasciicircum{}2", "{[}5\\%]", "$-$1.50 \\\\")
end)
