-- Finding the table in a file: what stands above it, below its names and below its rows.
local csv = require "dpwb.data.csv"
local dpwb = require "dpwb"
local t = require "testing"

local NaN = 0 / 0

local function read(contents, options)
  return dpwb.data.read_csv(t.file("in.csv", contents), options)
end

local function refused(contents, options, ...)
  t.fails(function()
    read(contents, options)
  end, "in.csv", ...)
end

local NAMES = { "depth", "salt", "heat" }
local VALUES = t.matrix(12, 3, function(i, j)
  return (i * (2 * j + 3) % 13) + j / 4
end)

-- The rows by a pattern in which {1} is the first value and {i} counts from 1.
local function rows(pattern)
  local lines = {}
  for i, row in ipairs(VALUES) do
    lines[i] = pattern:gsub("{(%w)}", { ["1"] = row[1], ["2"] = row[2], ["3"] = row[3], i = i })
  end
  return table.concat(lines, "\n") .. "\n"
end

local COMMAS, SPACES = rows "{1},{2},{3}", rows "  {1}   {2} {3}"
local CLEAN = "depth,salt,heat\n" .. COMMAS
local PROSE = 'Casts of the "Aurora\n\n  1987 was calm, and so, on the whole, was 1988.\n'
  .. "depth  in  metres\nsalt  in  grams a litre\n\n"

for name, contents in pairs {
  ["prose above commas"] = PROSE .. CLEAN,
  ["prose above spaces"] = PROSE .. "depth salt heat\n" .. SPACES,
  ["prose as wide as the table"] = "Casts of May\n\ndepth salt heat\n" .. SPACES,
  ["a quote that prose leaves open"] = '"Casts, May\nof the year\n' .. CLEAN,
  ["an instrument's settings"] = "[Setup]\nModel,X2,rev,b,2\n1,gain\nPoints,12\n[Data]\n" .. CLEAN,
  ["a long preamble"] = ("calibrated, as ever\n"):rep(250) .. CLEAN,
  ["a data logger's four rows"] = '"TOA5","Buoy","CR6","7","Std.1"\n"depth","salt","heat"\n'
    .. '"m","g/l","C"\n"Smp","Avg","Avg"\n'
    .. COMMAS,
  ["units"] = "depth,salt,heat\nm,-,°C\n" .. COMMAS,
  ["units after an empty line"] = "depth,salt,heat\n\nm,g/l,°C\n" .. COMMAS,
  ["one unit for all"] = "depth,salt,heat\nppm,ppm,ppm\n" .. COMMAS,
  ["the unit 1"] = "depth,salt,heat\nm,1,K\n" .. COMMAS,
  ["padded settings"] = "Operator,AB,\nRuns,3,\nGain,2.5,\n,,\n" .. CLEAN,
  ["units in a comment"] = "depth,salt,heat\n# in SI units\n" .. COMMAS,
  ["a survey's questions and keys"] = 'depth,salt,heat\n"How deep, in m?",How salty?,"How\nwarm?"\n'
    .. '"{""Id"":""Q1""}","{""Id"":""Q2""}","{""Id"":""Q3""}"\n'
    .. COMMAS,
  ["groups above the names"] = "Place,Water,\n" .. CLEAN,
  ["rules"] = "==========\ndepth salt heat\n----- ---- ----\n" .. SPACES .. "==========\n",
  ["a Markdown table"] = "| depth | salt | heat |\n|---|---:|---|\n" .. rows "| {1} | {2} | {3} |",
  ["a code fence"] = "```csv\n" .. CLEAN .. "```\n",
  ["a footnote"] = CLEAN .. "\nSource: the ship's log\nPrinted,today\n",
  ["a padded footnote"] = CLEAN .. ",,\nSource: the ship's log,,\n",
  ["spaces and tabs"] = "depth salt\theat\n" .. rows "{1}   {2}\t{3}",
  ["tabs that align"] = "depth\t\tsalt heat\n" .. rows "{1} \t{2} {3}",
  ["NumPy with commas"] = "# depth,salt,heat\n" .. COMMAS .. "# the end\n",
  ["NumPy with spaces"] = "# depth salt heat\n" .. SPACES .. "# the very end\n",
  ["NumPy with commas in the names alone"] = "# depth, salt, heat\n" .. SPACES,
  ["NumPy with spaces in the names alone"] = "# depth salt heat\n" .. COMMAS,
  ["NumPy with a title"] = "# Casts, of, May\n# depth,salt,heat\n" .. COMMAS,
  ["R's write.table"] = '"depth" "salt" "heat"\n' .. rows '"{i}" {1} {2} {3}',
  ["R's write.table without quotes"] = "depth\tsalt\theat\n" .. rows "{i}\t{1}\t{2}\t{3}",
  ["two line ends"] = CLEAN:gsub("\n", "\r\r\n"),
} do
  t.test("the table is found: " .. name, function()
    for _, file in ipairs { contents, (contents:gsub("\n", "\r\n")) } do
      local frame = read(file)
      t.equal(frame:names(), NAMES)
      t.equal(frame, VALUES)
    end
  end)
end

t.test("a table without names is found below comments or prose", function()
  for _, above in ipairs { "# casts of the third of May\n", "Casts\n1. depth in metres at sea\n\n" } do
    t.equal(read(above .. SPACES), VALUES)
    t.equal(read(above .. COMMAS, { header = false }):names(), { "V1", "V2", "V3" })
  end
  t.equal(#read(rows "{1},2{2}"), 12, "two columns are always in order")
end)

t.test("of two tables, neither is dropped unasked", function()
  local both = "a,b\n" .. rows "{1},{2}" .. "\n" .. CLEAN .. COMMAS:rep(5)
  refused(both, nil, "line 2", "another on line 15", "skip = 14")
  t.equal(#read(both, { skip = 14 }), 72)
  t.equal(#read(both, { max_rows = 12 }), 12)
end)

t.test("a title of one cell fewer than the names is no header", function()
  t.equal(read("Casts,May,Aurora,calm\na,b,c,d,e\n" .. rows "{1},{2},{3},{1},{2}"):names()[1], "a")
end)

t.test("a name may start with the sign of a comment", function()
  for _, first in ipairs { "# of casts", "#casts", "#" } do
    t.equal(read(first .. ",salt,heat\n" .. COMMAS):names()[1], first)
  end
  local frame = dpwb.data.frame({ { "# a", 1.5 }, { "#", 2.5 } }, { "# b", "x" })
  frame:write_csv(t.file "out.csv")
  t.equal(dpwb.data.read_csv(t.file "out.csv"):names(), frame:names())
  t.equal(dpwb.data.read_csv(t.file "out.csv"), frame)
end)

t.test("pandas' positions are names", function()
  for _, file in ipairs { "0,1,2\n" .. COMMAS, ",0,1,2\n" .. rows "{i},{1},{2},{3}" } do
    t.equal(read(file):names(), { "0", "1", "2" })
    t.equal(read(file), VALUES)
  end
  t.equal(read("0,1,2\n120,33,5\n7,210,44\n"):names(), { "0", "1", "2" })
  refused("0,1,2\n2,0,1\n1,1,0\n", nil, "header = true or header = false")
end)

t.test("R's escaped quotes are read, and a backslash in standard CSV stays", function()
  local texts = { 'a "b" c', 'pipe 5"', '"x", y\tz', "C:\\dir" }
  for _, separator in ipairs { " ", ",", "\t" } do
    local lines = { ('"what"%s"x"'):format(separator) }
    for i, value in ipairs(texts) do
      local cells = { ('"r%d"'):format(i), '"' .. value:gsub('"', '\\"') .. '"', i + 0.5 }
      lines[i + 1] = table.concat(cells, separator)
    end
    local file = table.concat(lines, "\n") .. "\n"
    t.equal(read(file):column "what", texts)
    local long = file .. (lines[3] .. "\n"):rep(9000)
    t.equal(csv.parse(long:gmatch "..?.?", { name = "pieces" }):row(9004).what, texts[2])
  end
  t.equal(read('x,what\n1,"pipe 5\\""\n2,"a \\"b\\" c"\n'):column "what", { texts[2], texts[1] })
  t.equal(read('p,x\n"C:\\dir\\",1\n"a\\""b",2\n'):column "p", { "C:\\dir\\", 'a\\"b' })
end)

t.test("text with spaces is not split at them", function()
  t.equal(read("lot\tx\n" .. rows "lot {i} 7\t{1}"):names(), { "lot", "x" })
  t.equal(read("place\tx\n" .. rows "{i} {1}\t{2}"):names(), { "place", "x" })
  t.equal(read("note\n" .. rows "lot {i}"):names(), { "note" })
  t.equal(read(rows '{1}  {2} {3}\t"cast\t{i}"'):row(2)[4], "cast\t2")
end)

t.test("a sample is never taken for a note", function()
  local named = rows "s{i},{1},{2},{3}"
  refused("id,a,b,c\ns0,failed,failed,failed\n" .. named, nil, "line 2", "units = true")
  refused("id,a,b,c\ns0,n.d.,<1,n.d.\n" .. named, nil, "line 2")
  refused("id,a,b,c\n\ns0,oops,2,3\n" .. named, nil, "line 3", '"oops"')
  refused("a,b,c\nm,g,C\n" .. COMMAS, { units = false }, "line 2", "not a number")
  t.equal(#read("id,a,b,c\ns0,NA,NA,NA\ns1,,,\n" .. named), 14)
  t.equal(#read("id,a,b,c\n" .. named .. "\ns 13,,,\n"), 13)
  refused(CLEAN .. "\n7.5\n", nil, "line 15", "1 field")
  t.equal(#read("a,b,c\n-,-,-\nmg,mg,mg\n" .. COMMAS, { units = true }), 12)
end)

t.test("an empty line in a table of one column is a missing cell", function()
  for _, ending in ipairs { "\n", "\r\n", "\r" } do
    local frame = read((("x\n\n1.5\n\n\n2\n3\n\n\n"):gsub("\n", ending)))
    t.equal(frame:column "x", { NaN, 1.5, NaN, NaN, 2, 3 })
  end
  t.equal(read("x\r\r\n1\r\r\n2\r\r\n"):column "x", { 1, 2 })
  t.equal(read("kind\na\n\nb\n"):column "kind", { "a", false, "b" })
  t.equal(#read("x\n" .. ("1.5\n\n2\n"):rep(30000)), 90000)
end)

t.test("percentages are numbers, unless they are mixed with others", function()
  t.equal(read("x;y\n17,5%;1\n;2\n-3 %;3\n"):column "x", { 17.5, NaN, -3 })
  refused("x\n" .. ("5%\n"):rep(2000) .. "0.05\n", nil, "line 2002", "lacks the %")
  dpwb.data.frame({ dose = { "5%", "10%" } }):write_csv(t.file "out.csv")
  t.equal(dpwb.data.read_csv(t.file "out.csv"):column "dose", { "5%", "10%" })
end)

t.test("NA can be a code", function()
  local file = "region,x\nEU,1\nNA,NA\n,3\n"
  t.equal(read(file, { literal = "NA" }), { { "EU", 1 }, { "NA", NaN }, { false, 3 } })
  local script = t.file("na.lua", 'require("dpwb").data.read_csv(...)')
  t.contains(t.shell(("$DPWB %s %s 2>&1"):format(script, t.file("in.csv", file))), 'literal = "NA"')
end)

t.test("a file that is no text is called so", function()
  local noise = string.char(table.unpack(t.matrix(1, 250, function()
    return math.random(255)
  end)[1]))
  for _, bytes in ipairs { string.pack("<i2i2ddd", 77, 75, 1.5, 2.5, 3.5), noise } do
    refused(bytes, nil, "not a text file")
  end
  refused(CLEAN .. COMMAS:rep(4000) .. "\0\0\0", nil, "not a text file")
  refused("PK\3\4\20\0", nil, "workbook")
  refused((CLEAN:gsub(".", "\0%0")), nil, "UTF-16")
end)

t.test("a table with its samples in columns is transposed", function()
  local spectra = "400,0.1,0.5\n402,0.2,0.7\n404,0.4,\n406,0.3,0.6\n408,0.1,0.2\n"
  local expected = { { 0.1, 0.2, 0.4, 0.3, 0.1 }, { 0.5, 0.7, NaN, 0.6, 0.2 } }
  for file, names in pairs {
    ["nm,A,B\n" .. spectra] = { "A", "B" },
    ["Lamp: D2\nScans,16\n\nnm,101,205\n" .. spectra .. "\nEnd of report\n"] = { "101", "205" },
    [(",A,B\n" .. spectra):gsub(",", ";"):gsub("%.", ",")] = { "A", "B" },
    ["A,,B,\nnm,Abs,nm,Abs\n" .. spectra:gsub("(%d+)(,[^,]*),([^\n]*)", "%1%2,%1,%3")] = {
      "A",
      "B",
    },
    [spectra] = false,
  } do
    local frame = read(file, { transpose = true })
    t.equal(frame:numeric():names(), { "400", "402", "404", "406", "408" }, file)
    t.equal(frame:numeric(), expected, file)
    if names then t.equal(frame:column(1), names, file) end
  end
  local frame = read("id,a,b\nkind,x,y\nfat,1.5,2\nash,3,4\n", { transpose = true })
  t.equal(frame:names(), { "id", "kind", "fat", "ash" })
  t.equal(frame, { { "a", "x", 1.5, 3 }, { "b", "y", 2, 4 } })
  local counted = { ",nm,A,B" }
  for i, row in ipairs(VALUES) do
    counted[i + 1] = table.concat({ i, 400 + 2 * i, row[1], row[2] }, ",")
  end
  frame = read(table.concat(counted, "\n"), { transpose = true })
  t.equal({ #frame, frame:names()[2] }, { 2, "402" })
  refused("nm,A,B\n" .. spectra .. "410,1\n", { transpose = true }, "line 7", "2 fields")
  refused("nm,A,B\n" .. spectra .. "410,1,oops\n", { transpose = true }, "after transposing", "410")
end)
