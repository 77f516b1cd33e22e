-- The rows that dpwb cluster writes, and the files that it refuses to replace.
local cases = require "command_cases"
local dpwb = require "dpwb"
local t = require "testing"

local QUICK, call, succeeds = cases.QUICK, cases.call, cases.succeeds
local refused, lines_of, write = cases.refused, cases.lines_of, cases.write

t.test("each row is written back as it was spelled, in the file's own dialect", function()
  local lines = write(
    "de.csv",
    "Probe;Datum;x;y;Notiz",
    '00{i};0{third}.05.2024;{x}0; {y};"a;b ""c"""',
    function(lines)
      for i, line in ipairs(lines) do
        lines[i] = line:gsub('(%d)%.(%d+; ?%-?%d+)%.(%d+;")', "%1,%2,%3")
      end
      lines[4] = "003;01.05.2024;10,500;<0,01;Rosé"
      lines[5] = "004;01.05.2024;;n.d.;-"
    end
  )
  t.file("de.csv", "\u{FEFF}Messung;;;;\r\n\r\n" .. table.concat(lines, "\r\n"))
  succeeds("cluster de.csv --missing '<0,01,n.d.' --output o.csv %s", QUICK)
  local written = lines_of "o.csv"
  t.equal(#written, 41)
  t.equal(written[1], "\u{FEFF}" .. lines[1] .. ";label;posterior_1;posterior_2")
  for i = 2, 41 do
    t.equal(written[i]:match "^(.*);[12];[%d,e-]+;[%d,e-]+$", lines[i])
  end
end)

t.test("other shapes of file keep their cells under the right names", function()
  for options, case in pairs {
    [""] = { '"x","y"', '"{i}",{x},{y}', ",x,y,label," },
    ["--no-header"] = { "0.5,5.5", "{x},{y}", "V1,V2,label," },
    ["--units"] = { "x,y\n%,mg", "{x},{y}", "x,y,label,posterior_1,posterior_2\n%,mg,,,\n" },
    ["--quiet"] = { "x   y", " {x}  {y}", "x\ty\tlabel\t" },
    ["--separator tab"] = { "x\ty\t", "{x}\t{y}", "x\ty\t\tlabel\t" },
    ["--encoding latin1"] = {
      "\xb5g,label",
      "{x},{class}",
      "\u{FEFF}µg,label,label_2,posterior_1_2,",
    },
  } do
    write("shape.csv", case[1], case[2])
    succeeds("cluster shape.csv --output o.csv %s %s", options, QUICK)
    t.equal(t.read(t.file "o.csv"):sub(1, #case[3]), case[3], options)
    local written = dpwb.data.read_csv(t.file "o.csv", { units = options == "--units" })
    local labels = written:column(#written:names() - 2)
    t.equal(
      { #labels >= 40, labels[37], labels[38] },
      { true, labels[39], 3 - labels[39] },
      options
    )
  end
end)

t.test("a spreadsheet runs nothing of what is written, and read_csv gives the text back", function()
  write("evil.csv", "=1+1,y,kind", "{x},{y},@{class}")
  succeeds "cluster evil.csv --known kind --models EEE --output o.csv"
  assert(not ("\n" .. t.read(t.file "o.csv")):find '[\n,]"?[=@]')
  local written = dpwb.data.read_csv(t.file "o.csv")
  t.equal(
    { written:names()[1], written:row(1).kind, written:row(2).label },
    { "=1+1", "@odd", "@even" }
  )
end)

t.test("no output replaces an input or another output, under any name", function()
  write("in.csv", "x,y", "{x},{y}")
  local before = t.read(t.file "in.csv")
  succeeds("cluster in.csv --save m.json %s && ln -s in.csv soft.csv && ln in.csv hard.csv", QUICK)
  for _, command in ipairs {
    "cluster in.csv --output ./in.csv",
    "cluster in.csv --save soft.csv",
    "cluster soft.csv --table hard.csv",
    "cluster - --output in.csv < in.csv",
    "predict m.json in.csv --output in.csv",
    "predict m.json in.csv --output m.json",
    "predict m.json in.csv >> in.csv",
  } do
    refused(2, command, "would overwrite the input")
  end
  refused(
    2,
    "cluster in.csv --output new.csv --save ./new.csv",
    "--output and --save name the same"
  )
  t.equal(t.read(t.file "in.csv"), before)
  t.equal(
    call "cluster in.csv --output no/o.csv",
    "dpwb: cannot write no/o.csv: No such file or directory\n"
  )
end)

t.test("in a pipe, standard output holds the rows alone", function()
  write("in.csv", "x,y", "{x},{y}")
  t.contains(succeeds("cluster - --output - %s < in.csv > piped.csv", QUICK), "The winner by BIC")
  succeeds("cluster in.csv --output o.csv %s", QUICK)
  t.equal(lines_of "piped.csv", lines_of "o.csv")
end)

t.test("no file is replaced by one of another kind", function()
  write("oils.csv", "x,y", "{x},{y}")
  local fit = dpwb.mixture.fit({ 1, 2, 4, 8 }, { groups = 1 })
  local kept, book = t.file("kept.csv", "data"), t.file("oils.XLSX", "data")
  refused(1, "cluster oils.csv --save kept.csv", "kept.csv is named as CSV")
  refused(1, "cluster oils.csv --output oils.XLSX", "named as a workbook")
  t.fails(function()
    fit:save(kept)
  end, "end its name in .json")
  t.fails(function()
    dpwb.data.frame({ x = { 1 } }):write_csv(book)
  end, "end its name in .csv")
  t.equal({ t.read(kept), t.read(book) }, { "data", "data" })
  refused(2, "oils.csv", "dpwb cluster oils.csv")
end)
