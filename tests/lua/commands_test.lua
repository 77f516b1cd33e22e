-- dpwb cluster and dpwb predict.
local cases = require "command_cases"
local dpwb = require "dpwb"
local t = require "testing"

local QUICK, succeeds, refused = cases.QUICK, cases.succeeds, cases.refused
local lines_of, write = cases.lines_of, cases.write

t.test(
  "cluster reports the columns, the ranking and the winner, and labels as a script would",
  function()
    local iris = dpwb.data.example "iris"
    iris:write_csv(t.file "iris.csv")
    local output =
      succeeds "cluster iris.csv --truth Class --groups 2:3 --models EEE,VEV --output o.csv --table t.csv"
    local grid =
      dpwb.mixture.grid(iris:drop "Class", { groups = { 2, 3 }, models = { "EEE", "VEV" } })
    local ari = dpwb.metrics.ari(grid:best().labels, iris:column "Class")
    t.contains(
      output,
      "Using 4 columns",
      "(the truth): Class",
      tostring(grid),
      ("ARI %.3f"):format(ari)
    )
    local written = dpwb.data.read_csv(t.file "o.csv")
    t.equal(written:select(iris:names()), iris)
    t.equal(written:column "label", grid:best().labels)
    t.near(written:select(dpwb.range(7, #written:names())), grid:best().posterior, 1e-10)
    t.equal(#dpwb.data.read_csv(t.file "t.csv"):column "ari", 4)
  end
)

t.test("what is no measurement is left out, and said to be", function()
  write(
    "ids.csv",
    '"",n,SampleID,Type,Note,Flat,Void,x,NO,label,posterior_1,Jahr',
    '"{i}",{i},7{third},{third},a{i},2.5,,{x},{third},{third},0.{i},202{third}'
  )
  t.contains(
    succeeds("cluster ids.csv %s", QUICK),
    "Using 2 columns: x, NO\n",
    "(row numbers): the unnamed first column",
    "(row numbers): n\n",
    "(named as an identifier): SampleID\n",
    "(named as a class): Type, label\n",
    "(text): Note\n",
    "(constant): Flat\n",
    "(empty): Void\n",
    "(named as a year): Jahr\n",
    "(an earlier result): posterior_1\n"
  )
  t.contains(succeeds("cluster ids.csv --columns n,x %s", QUICK), "Using 2 columns: n, x\n")
end)

local function is_used(name, pattern)
  write("one.csv", ('x,y,"%s"'):format(name), "{x},{y}," .. pattern)
  return succeeds("cluster one.csv --models EII --groups 1"):find "Using 3 columns" ~= nil
end

t.test("a column of numbers is left out only on proof", function()
  local measured = "Visits per year;Defects per batch;Red Label;Cell number;Lines of code;Lipid;"
    .. "Years;Reaction time;Time (s);Heat index;Sample mass;Pipe ID (mm);Blood group count;Sales to date"
  for name in measured:gmatch "[^;]+" do
    assert(is_used(name, "20{third}{third}"), name)
  end
  local named = "id;ID;Sample ID;sample_no;Sample #;sampleid;PatientID;customer_id;Subject;"
    .. "Lot Number;id_plant;ZIP code;Unnamed: 0;Class;true label;group_id;Year;Harvest year;time;Order date"
  for name in named:gmatch "[^;]+" do
    assert(not is_used(name, "20{third}{third}"), name)
  end
  assert(is_used("speed", "{i}{third}"), "a sorted measurement")
  assert(is_used("ID", "{third}.{i}"), "a fraction is no identifier")
  assert(is_used("posterior_width", "0.{i}"), "without a label it is no result")
  assert(not is_used("Time (s)", "{i}.5"), "a clock")
end)

-- Six spectra of two kinds in columns, or in rows.
local function write_spectra(name, corner, first, in_rows)
  local cells = t.matrix(31, 7, function(i, j)
    if i == 1 then return j == 1 and corner or "S" .. j end
    local value = math.exp(-((i - 12 - 6 * (j % 2)) / 5) ^ 2) + math.sin(i * j * j) / 50
    return j == 1 and first + 2 * i or ("%.4f"):format(value)
  end)
  local lines = {}
  for i, row in
    ipairs(not in_rows and cells or t.matrix(7, 31, function(j, k)
      return cells[k][j]
    end))
  do
    lines[i] = table.concat(row, ",")
  end
  t.file(name, table.concat(lines, "\n") .. "\n")
end

t.test(
  "groups are plain numbers beside outliers, and such a file can be clustered again",
  function()
    write("wild.csv", "x,y", "{x},{y}", function(lines)
      table.insert(lines, "300,-200")
    end)
    succeeds("cluster wild.csv %s --noise --output once.csv", QUICK)
    local lines = lines_of "once.csv"
    t.equal(lines[2]:match "^.-,.-,([12])," ~= nil, true, lines[2])
    t.contains(lines[42], "300,-200,outlier,")
    t.contains(succeeds("cluster once.csv %s --noise --output twice.csv", QUICK), "Using 2 columns")
    t.contains(succeeds("cluster twice.csv %s", QUICK), "label, label_2")
  end
)

t.test("samples in columns are never clustered as rows unasked", function()
  for _, corner in ipairs { "Wavelength (nm)", "cm-1", "", "x", "Time" } do
    write_spectra("wide.csv", corner, 400)
    refused(1, "cluster wide.csv", "--transpose if so, or --no-transpose")
  end
  t.contains(succeeds "cluster wide.csv --no-transpose --models EII --groups 1", "30 rows")
  succeeds "cluster wide.csv --transpose --models EII --groups 2 --save m.json --output o.csv"
  local written = dpwb.data.read_csv(t.file "o.csv")
  t.equal(written:column(1), { "S2", "S3", "S4", "S5", "S6", "S7" })
  t.equal(dpwb.metrics.ari(written:column "label", { 1, 2, 1, 2, 1, 2 }), 1)
  write_spectra("long.csv", "Time", 400.0, true)
  for _, batch in ipairs { "- < wide.csv", "long.csv" } do
    succeeds("predict m.json --output p.csv %s", batch)
    t.equal(dpwb.data.read_csv(t.file "p.csv"):column "label", written:column "label")
  end
  local iris = dpwb.data.example "iris"
  local sorted = dpwb.data.frame { a = dpwb.range(1001, 1150) }
  for _, name in ipairs(iris:names()) do
    sorted = sorted:with(name, iris:column(name))
  end
  sorted:write_csv(t.file "sorted.csv")
  t.contains(succeeds("cluster sorted.csv %s", QUICK), "Using 4 columns")
end)

t.test("NA among classes is a class, unknown, or a named doubt", function()
  local function with_classes(even, odd)
    write("na.csv", "x,y,kind", "{x},{y},{class}", function(lines)
      for i, line in ipairs(lines) do
        lines[i] = line:gsub("%l+$", { even = even, odd = i % 4 == 0 and "NA" or odd })
      end
    end)
  end
  local command = "cluster na.csv --known kind --models EEE "
  with_classes("EU", "APAC")
  refused(1, command, "--literal NA or --missing NA")
  t.contains(succeeds(command .. "--literal NA"), "in 40 rows: APAC, EU, NA\n")
  t.contains(succeeds(command .. "--missing NA"), "in 30 rows: APAC, EU\n")
  with_classes("north", "south")
  t.contains(succeeds(command), "in 30 rows", "NA marks an unknown class")
  with_classes("0", "1")
  t.contains(succeeds(command .. "--missing 0 --literal 0"), "in 30 rows: 1, 0\n")
end)

t.test("rows below the names, and empty cells of one column, keep their places", function()
  write("notes.csv", "x,y,z\nm,g,s\nHow far?,How heavy?,How long?", "{x},{y},{third}.{i}")
  t.contains(succeeds("cluster notes.csv --output o.csv %s", QUICK), "(no data): 2 rows below")
  local written = lines_of "o.csv"
  t.equal({ #written, written[1]:sub(1, 11), written[2] }, { 43, "x,y,z,label", "m,g,s,,," })
  write("gaps.csv", "x", "{x}", function(lines)
    lines[4], lines[42] = "", ""
  end)
  succeeds "cluster gaps.csv --groups 2 --output o.csv"
  written = lines_of "o.csv"
  t.equal({ #written, written[4]:sub(1, 1) }, { 41, "," })
end)

t.test("columns are chosen by name, range or position, and the others may hold anything", function()
  write(
    "names.csv",
    'C18:1,"2,3-diol",1100,1104,odd',
    "{x},{y},{y}{i},{third}.{i},{y}",
    function(lines)
      lines[3] = lines[3]:gsub("[^,]*$", "n.d.")
    end
  )
  for words, used in pairs {
    ["--columns C18:1,2,3-diol"] = "C18:1, 2,3-diol\n",
    ["--columns C18:1..1100 --drop 2"] = "C18:1, 1100\n",
    ["--drop odd --drop 1100:1104"] = "C18:1, 2,3-diol\n",
  } do
    t.contains(succeeds("cluster names.csv %s %s", words, QUICK), "Using 2 columns: " .. used)
  end
  refused(
    1,
    "cluster names.csv",
    'names.csv, line 3, column 5 ("odd")',
    '--missing "n.d."',
    '--drop "odd"'
  )
  refused(
    2,
    "cluster names.csv --truth od",
    '--truth: there is no column "od"; did you mean "odd"?'
  )
end)

t.test("known classes and weights come from columns", function()
  write("known.csv", "x,y,kind,truth,count", "{x},{y},{class},{class},{third}", function(lines)
    for i, unknown in ipairs { "", "?", "Unknown", "-" } do
      lines[i + 1] = lines[i + 1]:gsub(",%l+,", "," .. unknown .. ",", 1)
    end
  end)
  t.contains(
    succeeds "cluster known.csv --known kind --truth truth --weights count --output o.csv",
    "Known classes, in 36 rows: odd, even\n",
    "on 4 rows of unknown class: ARI 1.000, 100.0% right"
  )
  local written = dpwb.data.read_csv(t.file "o.csv")
  t.equal(written:column "label", written:column "truth")
  t.file("typo.csv", t.read(t.file "known.csv"):gsub("odd,odd", "Odd.,odd", 1))
  t.contains(succeeds "cluster typo.csv --known kind --models EEE", "look like one: Odd., odd")
end)

t.test("--known validates by sample, unless the flags ask for one grid", function()
  write("train.csv", "Sample,jar,kind,x,y", "{i},{i},{class},{x},{y}", function(lines)
    for i = 1, 40 do
      lines[i + 1] = lines[i + 1]:gsub("^%d+,%d+", ("S%d,J%d"):format(i % 20, i % 8))
    end
  end)
  local output = succeeds "cluster train.csv --known kind --output o.csv --table t.csv"
  t.contains(output, "same Sample are held out", "40 rows of 20 samples", "Accuracy 100.0%")
  local written = dpwb.data.read_csv(t.file "o.csv")
  t.equal(written:column "held_out_label", written:column "kind")
  t.contains(lines_of("t.csv")[1], "preprocess,model,temperature,loss,accuracy")
  output = succeeds "cluster train.csv --known kind --sample jar --preprocess asinh:1,scale"
  t.contains(output, "40 rows of 8 samples", "asinh:1,scale")
  t.contains(
    succeeds "cluster train.csv --known kind --criterion bic",
    "winner by BIC",
    "not tested"
  )
  refused(2, "cluster train.csv --known kind --sample jar --criterion bic", "do not go with")
  refused(2, "cluster train.csv --sample jar", "--sample needs --known")
  refused(1, "cluster train.csv --known kind --preprocess svn", "--preprocess", '"snv"')
end)

t.test("--known takes --counts as counts", function()
  write("train.csv", "kind,x,n", "{class},{x},{third}")
  succeeds "cluster train.csv --known kind --counts n --save m.json"
  -- Over the 20 even i, i % 3 sums to 21; over the odd ones, to 19.
  local even, odd = table.unpack(dpwb.mixture.load(t.file "m.json").components)
  t.near({ even.counts.n.mean, odd.counts.n.mean }, { 21 / 20, 19 / 20 }, 1e-3)
end)

t.test("predict gives rows to the saved centres of DP-means", function()
  dpwb.dp.means(dpwb.data.frame { x = { 1, 3, 11, 13 } }, { lambda = 9 }):save(t.file "m.json")
  t.file("new.csv", "is,x\nlow,0\nhigh,15\n")
  t.contains(succeeds "predict m.json new.csv --truth is --output o.csv", "ARI 1.000", "lambda")
  t.equal(lines_of "o.csv", { "is,x,label,distance", "low,0,1,4", "high,15,2,9" })
  t.contains(succeeds "predict m.json new.csv --json", '"verdicts": null')
end)

t.test("predict --truth scores a batch, and a rejected row names its column", function()
  write("train.csv", "kind,x,y", "{class},{x},{y}")
  succeeds "cluster train.csv --known kind --save m.json"
  t.file("new.csv", "is,x,y\nodd,10,5\nodd,0,5\neven,0,5\neven,0,12\nfake,10,-2\nfake,0,5\n?,0,5\n")
  t.contains(
    succeeds "predict m.json new.csv --truth is --output o.csv",
    "Rejected: 1 of 4 rows of the model's classes (25.0%)",
    "Rejected: 1 of 2 rows of other classes (50.0%)",
    "Accuracy 75.0%",
    "even      2        1.000        0.500"
  )
  t.equal(
    dpwb.data.read_csv(t.file "o.csv"):column "off",
    { false, false, false, "y", "y", false, false }
  )
  refused(2, "predict m.json new.csv --truth iss", 'there is no column "iss"')
end)

t.test("predict gives each row a verdict", function()
  write("train.csv", "kind,x,y", "{class},{x},{y}")
  succeeds "cluster train.csv --known kind --models EEE --save m.json"
  t.file("new.csv", "id;y;rest;x\nA;5,0;1,5;10,1\nB;5,2;<0.01;\nC;50;2;0,2\nD;;3;\nE;;4;-0,1\n")
  t.contains(succeeds "predict m.json new.csv > o.csv", "none of these", "C ")
  local written = dpwb.data.read_csv(t.file "o.csv", { text = "rest" })
  t.equal(written:select("id", "verdict"):take { 1, 3, 4, 5 }, {
    { "A", "odd" },
    { "C", "none of these" },
    { "D", "no data" },
    { "E", "even" },
  })
  local expected = dpwb.mixture.load(t.file "m.json"):predict(written).typicality
  t.near(written:column "typicality", { expected[1], expected[2], 0, 0 / 0, expected[5] }, 1e-9)

  t.file("one.csv", "x,y\n<0.1,5\n")
  refused(1, "predict m.json one.csv", 'one.csv, line 2, column 1 ("x"): "<0.1" is not a number')
  t.file("case.csv", "Y,X\n5,10\n")
  t.contains(succeeds "predict m.json case.csv", "\n5,10,odd,")
  t.file("other.csv", "x1,y\n1,5\n")
  refused(1, "predict m.json other.csv", "other.csv lacks 1 column of the model: x", '"x1"')
  refused(1, "predict new.csv m.json", "new.csv", "not a saved model")
end)

t.test("predict reads cells as the model's were read, unless a flag says otherwise", function()
  local function densities(rows, words)
    t.file("new.csv", "x;y\n" .. rows)
    succeeds("predict m.json new.csv --output o.csv %s", words or "")
    local written = t.read(t.file "o.csv"):gsub(",", ".")
    return dpwb.data
      .read_csv(t.file("o.csv", written), { text = { "x", "y" } })
      :column "log_density"
  end
  write("train.csv", "x;y", "{x};{y}")
  succeeds("cluster train.csv --missing 0 --below-limit 0.5 --save m.json %s", QUICK)
  t.equal(densities "0;5\n<2;5\n1,002;5\n", densities ";5\n1;5\n1002;5\n")
  t.equal(densities("0;5\nn.d.;5\n", "--missing n.d."), densities ";5\n;5\n")
  t.equal(densities("<2;5\n0,5;5\n", "--below-limit 1 --decimal ,"), densities "2;5\n0.5;5\n")
  t.near(densities("0;5\n", "--missing ''"), densities "1e-12;5\n", 1e-9)
end)

t.test("a recorded call is verified", function()
  write("in.csv", "x,y", "{x},{y}")
  succeeds("cluster in.csv --output o.csv --record run.json %s", QUICK)
  t.contains(succeeds "verify run.json", "The rerun is the same")
end)

t.test(
  "a file without measurements, or a wrong value, is refused in the command's words",
  function()
    t.file("words.csv", "a,b\nx,y\nz,w\n")
    refused(
      1,
      "cluster words.csv",
      "has no column of measurements",
      "(text that names the rows): a, b"
    )
    t.file("few.csv", "x,y\n1.5,2\n2.5,7\n")
    refused(1, "cluster few.csv --groups 5", "--groups asks for 5 groups")
    t.file("own.csv", "x,y\n1.5,2\n2.5,`skip = 1`\n3,4\n")
    refused(1, "cluster own.csv", 'give --missing "`skip = 1`" to read')
    refused(2, "cluster few.csv --missing 999,9999", "one number or more")
    t.file("doubt.csv", "1100,1102\n0.2,0.5\n")
    refused(1, "cluster doubt.csv", "--header or --no-header")
  end
)

t.test("totals, second units and one of the shares are left out, even if rounded", function()
  local function left_out(header, cells_of)
    local lines = { header }
    for i = 1, 60 do
      local a, b = 10 + 5 * (i % 2) + math.sin(i), 3 + math.cos(i * i)
      local cells = {}
      for j, value in ipairs { cells_of(a, b, 1 + math.sin(i ^ 3) / 4, i) } do
        cells[j] = value and ("%.2f"):format(value) or ""
      end
      lines[i + 1] = table.concat(cells, ",")
    end
    t.file("totals.csv", table.concat(lines, "\n"))
    return succeeds("cluster totals.csv --models EII --groups 1"):match "other columns%): ([^\n]*)"
  end
  local function shares(a, b, c)
    local sum = 0
    for _, share in ipairs { a, 100 - a - b - c, b, c } do
      sum = sum + tonumber(("%.2f"):format(share))
    end
    return a, 100 - a - b - c, b, c, sum
  end
  t.equal(left_out("a,rest,b,c,sum", shares), "c, sum")
  local found = left_out("sum,a,rest,b,c", function(...)
    return select(5, shares(...)), table.unpack({ shares(...) }, 1, 4)
  end)
  t.equal(found, "sum, c")
  found = left_out("a,b,total,c,kJ", function(a, b, c, i)
    return a, i % 9 > 0 and b, a + b, c, 4.184 * c
  end)
  t.equal(found, "total, kJ")
  found = left_out("a,b,near", function(a, b, c)
    return a, b, a + b + c / 5
  end)
  t.equal(found, nil)
  found = left_out("a,b,c", function(a, b, c, i)
    return i == 7 and 999999999 or a, i == 7 and 999999999 or b, c
  end)
  t.equal(found, nil, "a wild row")
  found = left_out("w1,w2,w3,w4,w5", function(a, b)
    return a, 0.8 * a + 0.2 * b, 0.5 * a + 0.5 * b, 0.2 * a + 0.8 * b, b
  end)
  t.equal(found, nil, "a smooth curve")
end)

t.test("detection limits are read on request, and an unmeasured mean is not shown", function()
  write("limits.csv", "x,y,z,water", "{x},{y},{i}.5,{y} mg", function(lines)
    for i = 2, #lines, 2 do
      lines[i] = lines[i]:gsub(",[^,]*", ",<0.5", 1)
    end
  end)
  refused(1, "cluster limits.csv", "--below-limit 0.5")
  local output = succeeds("cluster limits.csv --below-limit 0.5 %s", QUICK)
  assert(output:find "\ny[^\n]* 0%.25%f[%D]", output)
  t.contains(output, "remove the unit from the cells): water")
  output = succeeds("cluster limits.csv --missing '<*' %s", QUICK)
  assert(output:find "\ny[^\n]* NA", output)
end)

t.test("a caution is given once", function()
  write("edge.csv", "x,y", "{x},{y}")
  t.equal(
    select(2, succeeds("cluster edge.csv --criterion bic --groups 1:2"):gsub("on the edge", "")),
    1
  )
end)

t.test("dpwb predict reads text as text, and reports a new category", function()
  local components = {
    { weight = 0.5, name = "a", probabilities = { zip = { ["01"] = 1 }, code = { 0.5, 0.5 } } },
    { weight = 0.5, name = "b", probabilities = { zip = { ["1"] = 1 }, code = { 0.1, 0.9 } } },
  }
  local model, batch = t.file "zips.json", t.file("zips.csv", "code,zip\n1,1\n2,01\n2,7\n")
  dpwb.mixture.new({ components = components }):save(model)
  local output, status = t.shell(("$DPWB predict %s %s 2>&1"):format(model, batch))
  t.equal(status, 0, output)
  t.contains(output, "1,1,b,0,1,", "2,01,a,1,0,", "2,7,b,0.357", 'Column "zip": 1 cell holds')
end)
