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

local function check(frame, names, columns, label)
  t.equal(frame:names(), names, label)
  for j, column in ipairs(columns) do
    t.equal(frame:column(j), column, (label or "column") .. " " .. j)
  end
end

local CLEAN = "oil,acid,wax\nA,0.25,1200\nB,1.5,87\nC,-3.125,40\n"
local GERMAN = CLEAN:gsub(",", ";"):gsub("%.", ",")

local SAME_AS_CLEAN = {
  clean = CLEAN,
  semicolons = CLEAN:gsub(",", ";"),
  tabs = CLEAN:gsub(",", "\t"),
  bars = CLEAN:gsub(",", "|"),
  spaces = CLEAN:gsub(",", "   "),
  ["decimal commas"] = GERMAN,
  ["decimal commas and tabs"] = GERMAN:gsub(";", "\t"),
  ["quoted decimal commas"] = GERMAN:gsub("[^;\n]+", '"%0"'):gsub(";", ","),
  ["a byte-order mark"] = "\u{FEFF}" .. CLEAN,
  ["a byte-order mark before a quote"] = "\u{FEFF}" .. CLEAN:gsub("[^,\n]+", '"%0"'),
  crlf = CLEAN:gsub("\n", "\r\n"),
  cr = CLEAN:gsub("\n", "\r"),
  ["no last newline"] = CLEAN:sub(1, -2),
  ["spaces around cells"] = CLEAN:gsub(",", " , "),
  ["empty rows"] = "\n" .. CLEAN:gsub("\n", "\n\n,,\n  \n"),
  ["trailing separators"] = CLEAN:gsub("\n", ",,\n"),
  ["trailing separators in the data alone"] = CLEAN:gsub("(%d)\n", "%1,\n"),
  ["an empty first column"] = CLEAN:gsub("[^\n]+", ",%0"),
  ["a title"] = "Oils of May\n\n" .. CLEAN,
  ["a padded title"] = "Oils, May;;\n;;\n" .. GERMAN,
  ["notes above"] = "Report\nDate,2024-05-01\nOperator,AB\nRuns,3\nLab,2\n" .. CLEAN,
  ["comments above"] = "# made by a, b, c, d\n# on Monday\n" .. CLEAN,
  ["a declared separator"] = "sep=;\n" .. GERMAN,
  ["R's write.csv"] = '"","oil","acid","wax"\n"1","A",0.25,1200\n"2","B",1.5,87\n"3","C",-3.125,40\n',
  ["R's write.table"] = '"oil","acid","wax"\n"1","A",0.25,1200\n"2","B",1.5,87\n"3","C",-3.125,40\n',
  ["pandas' index"] = ",oil,acid,wax\n0,A,0.25,1200\n1,B,1.5,87\n2,C,-3.125,40\n",
  ["other spellings"] = 'oil,acid,wax\nA,+.25,"1,200.0"\nB,15E-1,87.\nC,−3.125,4e1\n',
  ["full-width digits"] = CLEAN:gsub("%-3.125", "－３．１２５"),
  ["spaces in thousands"] = GERMAN:gsub("1200", "1\u{A0}200"),
}

for name, contents in pairs(SAME_AS_CLEAN) do
  t.test("a file reads as the clean one: " .. name, function()
    local columns = { { "A", "B", "C" }, { 0.25, 1.5, -3.125 }, { 1200, 87, 40 } }
    check(read(contents), { "oil", "acid", "wax" }, columns)
  end)
end

t.test("missing cells: the usual markers, the user's own, and words that only look so", function()
  local frame = read "x,y,kind\n,NA,None\nn/a,-,Na\n#N/A,?,\n1,2,NA\n3,NaN,-\n"
  check(frame, { "x", "y", "kind" }, {
    { NaN, NaN, NaN, 1, 3 },
    { NaN, NaN, NaN, 2, NaN },
    { "None", "Na", false, false, "-" },
  })
  frame = read("x,y\n1,-999\nn.d.,2\n", { missing = { -999, "n.d." } })
  check(frame, { "x", "y" }, { { 1, NaN }, { NaN, 2 } })
  check(read 'x\n1\n""\n2\n', { "x" }, { { 1, NaN, 2 } })
end)

t.test("a marker that is a number counts in any spelling, and a star for any ending", function()
  local rows = "-999.00,<0.01\n-999,<0.5\n-999.5,1\n"
  local frame = read("x,y\n" .. rows .. ("1.5,2\n"):rep(2000) .. rows, { missing = { -999, "<*" } })
  for _, first in ipairs { 1, 2004 } do
    check(
      frame:take { first, first + 1, first + 2 },
      { "x", "y" },
      { { NaN, NaN, -999.5 }, { NaN, NaN, 1 } }
    )
  end
end)

t.test("a separator inside quotes is not taken for the file's", function()
  t.equal(read('"a,b","|c"\n'):names(), { "a,b", "|c" })
end)

t.test("a stray cell among numbers is named with its place, early or late in the file", function()
  for _, cell in ipairs { "<0.01", "#DIV/0!", "Inf", "n.d.", "5%", "about 3" } do
    local place = (', column 2 ("y"): "%s" is not a number'):format(cell)
    refused("x,y\n1,2.5\n2," .. cell .. "\n3,4\n", nil, "line 3" .. place, "missing =", "text =")
    refused("x,y\r\n" .. ("1,2.5\r\n"):rep(3000) .. "2," .. cell, nil, "line 3002" .. place)
  end
  refused("x,y\n1,<1\n2,<1\n3,<1\n4,2\n", nil, "line 2, column 2")
  refused('note,y\n"a\nb",1\nc,oops\n', nil, "line 4, column 2")
  t.equal(read("x,y\n1,2.50\n2,<1\n", { text = "y" }):column "y", { "2.50", "<1" })
end)

t.test("codes keep their spelling", function()
  local frame = read "a,b,c\n007,A1,12345678901234567891\n12,17,12345678901234567892\n3,B2,1\n"
  t.equal(frame:column "a", { "007", "12", "3" })
  t.equal(frame:column "b", { "A1", "17", "B2" })
  t.equal(frame:row(2).c, "12345678901234567892")
end)

t.test("whole numbers read as integers until a later cell is not whole", function()
  local start = "a,b,c\n" .. ("1,2,3\n"):rep(2000)
  local row = read(start .. "1,2.5,9999999999\n"):row(1)
  t.equal({ math.type(row.a), math.type(row.b), math.type(row.c) }, { "integer", "float", "float" })
end)

t.test("a mark that could set off thousands is never guessed", function()
  refused("a\tb\n1,234\t2\n987\t3\n", nil, "line 2, column 1", "decimal =")
  refused("a;b\n1.234;2\n987;3\n", nil, "line 2, column 1", "decimal =")
  refused("a;b\n0,5;1.065\n1,25;987\n", nil, "line 2, column 2", 'decimal = ","')
  refused("a;b\n" .. ("0,5;1\n"):rep(2000) .. "0.5;1\n", nil, "line 2002, column 1")
  refused("a;b\n0,5;1.5\n", { decimal = "," }, '"1.5" is not a number with decimal = ","')
  t.equal(read("a;b\n0,5;1.065\n", { decimal = "," }):row(1), { 0.5, 1065 })
  t.equal(read("a\tb\n1,234\t2\n", { decimal = "." }):row(1), { 1234, 2 })
  t.equal(read("a;b\n1,234;2\n"):row(1), { 1.234, 2 })
  check(read "x\n1,5\n2\n2,25\n", { "x" }, { { 1.5, 2, 2.25 } })
end)

t.test("a first row of numbers is a header, data, or a named doubt", function()
  local spectra = "1100,1102,1104,1106,1108\n0.2,0.5,0.4,0.9,0.1\n"
  t.equal(read(spectra):names(), { "1100", "1102", "1104", "1106", "1108" })
  t.equal(read("id,1100,1102\n1,0.2,0.3\n2,0.4,0.1\n"):names(), { "id", "1100", "1102" })
  t.equal(#read "1.5,0.25,3\n2.5,1,4\n", 2)
  refused("1100,1102\n0.2,0.5\n", nil, "line 1", "header = true or header = false")
  t.equal(read("1100,1102\n0.2,0.5\n", { header = true }):names(), { "1100", "1102" })
  check(read("1,2\n3,4\n", { header = false }), { "V1", "V2" }, { { 1, 3 }, { 2, 4 } })
end)

t.test("no row is lost or shifted in silence", function()
  refused(CLEAN .. "D,1", nil, "line 5, column 3", "has 2 fields", "max_rows = 3")
  refused(CLEAN .. "D,1,5,7\n", nil, "line 5, column 4", "has 4 fields")
  refused("a,b\n4,5,6\n7,8,9\n", nil, "line 2, column 3")
  refused(CLEAN .. '"D,1,2\nE,3,4\n', nil, "line 5, column 1", "quote is not closed")
  refused(CLEAN .. '"D,1,2\n"E",3,4\n', nil, "line 5, column 1", "quote is not closed")
  refused(CLEAN .. CLEAN, nil, "line 5", "header is repeated")
  refused("A,,\nB,1.5,0.2\nC,0.5,2.5\n", nil, "line 2")
  t.equal(read('size,n\n5" pipe,1\n6" pipe,2\n'):column "size", { '5" pipe', '6" pipe' })
  t.equal(read("#,a,b\n#1,2,3\n#2,4,5\n"):names(), { "#", "a", "b" })
end)

t.test("rows of units and of totals are named, and an option settles each", function()
  local units = CLEAN:gsub("\n", "\n,%%,mg/kg\n", 1)
  t.equal(read(units):column "wax", { 1200, 87, 40 })
  t.equal(read(units, { units = true }):column "wax", { 1200, 87, 40 })
  local wordy = "id,site,day,acid,wax\n,,,-,-\nA,x,Mo,0.25,1200\nB,y,Tu,1.5,87\n"
  refused(wordy, nil, "line 2", "units = true")
  refused(CLEAN .. "Total,-1.375,1327\n", nil, "line 5", "max_rows = 3")
  refused(CLEAN .. "Mean,-0.458,442\nSD,2.4,657\n", nil, "line 5", "max_rows = 3")
  t.equal(#read(CLEAN .. "Total,-1.375,1327\nfootnote\n", { max_rows = 3 }), 3)
  t.equal(#read(CLEAN .. "Total,7,9\n"), 4)
  t.equal(#read('An "open quote\r\nx,y,z\r\n' .. CLEAN, { skip = 2 }), 3)
end)

t.test("names are made distinct, and row names are told apart", function()
  t.equal(read("x,x,,x_2\n1,2,3,4\n"):names(), { "x", "x_2", "V3", "x_2_2" })
  local frame, layout = csv.read(t.file("names.csv", '"","x"\n"7",1.5\n"9",2\n'))
  check(frame, { "row", "x" }, { { "7", "9" }, { 1.5, 2 } })
  t.equal(layout.row_names, "kept")
  layout = select(2, csv.read(t.file("names.csv", 'Title\n"";"x"\n"1";1,5\n"2";2\n')))
  t.equal(layout, { row_names = "dropped", separator = ";", decimal = ",", skip = 1, rows = 2 })
end)

t.test("text is UTF-8 unless an encoding is given", function()
  local latin = "wine,x\nRos\xe9,1\n"
  refused(latin, nil, "line 2, column 1", "encoding =")
  t.equal(read(latin, { encoding = "windows-1252" }):row(1), { "Rosé", 1 })
  local wide = "\xff\xfe" .. CLEAN:gsub(".", "%0\0")
  refused(wide, nil, 'encoding = "UTF-16"')
  t.equal(read(wide, { encoding = "UTF-16" }):row(1), { "A", 0.25, 1200 })
  refused(latin, { encoding = "ASCII" }, "line 2")
  t.fails(function()
    read(latin, { encoding = "latin-99" })
  end, 'iconv does not know "latin-99"')
end)

t.test("what is not a table, or is past a limit, is refused", function()
  refused("", nil, "the file is empty")
  refused("a,b\n1," .. ("x"):rep((1 << 20) + 1) .. "\n", nil, "line 2, column 2", "1 MiB")
  refused(
    "a,b\n1,2" .. (","):rep(1000001) .. "\n",
    { separator = "," },
    "line 2",
    "1000000 columns"
  )
  t.fails(function()
    dpwb.data.read_csv "no/such.csv"
  end, "csv_test.lua:", "cannot read no/such.csv: No such file")
  t.fails(function()
    dpwb.data.read_csv "tests"
  end, "cannot read tests: Is a directory")
  t.equal(#read "a,b\n", 0)
end)

t.test("standard input is -", function()
  local script = t.file("sum.lua", 'print(require("dpwb").data.read_csv("-"):row(2).wax)')
  t.equal(t.shell(('"$DPWB" run %s < %s'):format(script, t.file("in.csv", GERMAN))), "87\n")
end)

t.test("neither the size of the pieces nor the path through the reader matters", function()
  local lines, padded, texts, numbers = { "name,x" }, { "name,x" }, {}, {}
  for i = 1, 12000 do
    texts[i], numbers[i] = i % 7 > 0 and "lot " .. i % 50 or "a,\r\nb", i % 11 > 0 and i / 8 or NaN
    local cells = { '"' .. texts[i] .. '"', i % 11 > 0 and numbers[i] or "NA" }
    lines[i + 1], padded[i + 1] = table.concat(cells, ","), table.concat(cells, " , ")
  end
  for _, file in ipairs { table.concat(lines, "\r\n"), table.concat(padded, "\r\n") } do
    for _, piece in ipairs { "..?.?.?.?.?.?", "[^\r]*\r?", ".+" } do
      check(csv.parse(file:gmatch(piece), { name = "pieces" }), { "name", "x" }, { texts, numbers })
    end
  end
end)

t.test("a range of rows has the types of the whole file", function()
  local path = t.file("range.csv", "x,kind\n1,\n2,\n3.5,a\n4,b\n")
  local frame, layout = csv.read(path, nil, { first = 1, last = 2 })
  check(frame, { "x", "kind" }, { { 1, 2 }, { false, false } })
  t.equal({ layout.rows, math.type(frame:row(1).x) }, { 4, "float" })
  check(csv.read(path, nil, { first = 3, last = 3 }), { "x", "kind" }, { { 3.5 }, { "a" } })
end)

t.test(
  "a cell below a detection limit is a fraction of the limit, if an option says which",
  function()
    local rows = "<0,5;< 3\n0,75;4\n≤1;<=8\n"
    for _, filler in ipairs { "", ("1,5;2\n"):rep(2000) } do
      local frame = read("x;y\n" .. filler .. rows, { below_limit = 0.5 })
      check(frame:take(dpwb.range(#frame - 2, #frame)), { "x", "y" }, {
        { 0.25, 0.75, 0.5 },
        { 1.5, 4, 4 },
      })
    end
    local both = read("x;y\n" .. rows, { below_limit = 0, missing = "<0,5" })
    t.equal(both:column "x", { NaN, 0.75, 0 })
    refused("x;y\n1,5;2\n" .. rows, nil, "line 3", "below_limit = 0.5")
    refused("x,y\n1.5,2\n<LOQ,3\n", { below_limit = 0.5 }, '"<LOQ" is not a number')
    refused("x;y\n1.5;2\n<0,5;3\n", { below_limit = 0.5, decimal = "." }, "with decimal")
  end
)
