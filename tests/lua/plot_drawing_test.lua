-- What gnuplot makes of a figure: files, the terminal, and users' text in both.
local dpwb = require "dpwb"
local t = require "testing"
local text = require "dpwb.text"

local plot = dpwb.plot

local function saved(figure, name)
  figure:save(t.file(name))
  return t.read(t.file(name))
end

local ENTITIES = { amp = "&", lt = "<", gt = ">" }

-- The set of an SVG's texts.
local function texts(figure)
  local found, svg = {}, saved(figure, "texts.svg")
  assert(not svg:find("]]>", 1, true), "that is not XML")
  for content in svg:gmatch "<text[^>]*>(.-)</text>" do
    found[content:gsub("<[^>]*>", ""):gsub("&(%a+);", ENTITIES):gsub("\u{200B}", "")] = true
  end
  return found
end

t.test("the ending picks the format, at the size asked for", function()
  local figure = plot.bars({ 1, 2 }, { width = 384, height = 288 })
  t.contains(saved(figure, "a.svg"), 'width="384" height="288"')
  t.equal(
    { string.unpack(">c4xxxxxxxxxxxxI4I4", saved(figure, "a.PNG")) },
    { "\137PNG", 1152, 864, 25 }
  )
  t.contains(saved(figure, "a.pdf"), "%PDF", "/MediaBox [ 0 0 288 216 ]")
  t.fails(function()
    figure:save "a.jpg"
  end, '.svg, .png or .pdf, and "a.jpg" does not')
end)

t.test("drawing again gives the same bytes, with no date in them", function()
  local iris = dpwb.data.example "iris"
  for _, name in ipairs { "a.svg", "a.png", "a.pdf" } do
    local first = saved(plot.scatter(iris, { color = "Class" }), name)
    assert(first == saved(plot.scatter(iris, { color = "Class" }), name), name)
    assert(not first:find "Date" and not first:find "/ObjStm%s[^>]*FlateDecode", name)
  end
end)

t.test("a point is drawn where its ticks say", function()
  local figure = plot.scatter({ { 0, 0 }, { 10, 100 }, { 4, 80 } }, { color = { 1, 1, 2 } })
  local svg = saved(figure, "a.svg")
  local function label_at(label)
    return svg:match('translate%(([%d.]+),([%d.]+)%)"[^>]*>%s*<text>' .. label .. "</text>")
  end
  local x, y = svg:match "gpPt8' transform='translate%(([%d.]+),([%d.]+)%)"
  t.near(tonumber(x), tonumber((label_at "4")), 0.1)
  t.near(tonumber(y), tonumber((select(2, label_at "80"))) - 4, 1) -- its baseline is lower
end)

t.test("users' text stays text, wherever it stands", function()
  local names = {
    "`date`",
    "a_b^2 @x ~{y}",
    'it\'s "x"',
    "''a'''",
    "50% %s %d",
    "\\n \\101 \\",
    "\\U+221E",
    "<b>&amp; ]]>",
    "=1+1; # $0",
    "é 日本",
  }
  for _, name in ipairs(names) do
    local rows = dpwb.data.frame(
      { { 1, 2, name .. "3" }, { 2, 3, "b" } },
      { name .. "1", name .. "2", name }
    )
    local figure = plot.scatter(rows, { color = name, title = name .. "4" })
    local found, drawn = texts(figure), tostring(figure):gsub("\u{200B}", "")
    for _, ending in ipairs { "", "1", "2", "3", "4" } do
      assert(found[name .. ending], name .. ending)
      t.contains(drawn, name .. ending)
    end
  end
  local found = texts(plot.bars(dpwb.range(1, #names), { labels = names }))
  for _, name in ipairs(names) do
    assert(found[name], name)
  end
end)

t.test("newlines break a title and not a label, and control characters are spelled out", function()
  local found =
    texts(plot.bars({ 1, 2, 3 }, { title = "one\r\ntwo", labels = { "a\nb", "\27[2J", "\255" } }))
  assert(found.one and found.two and found["a b"] and found["\\x1B[2J"] and found["\\xFF"])
end)

t.test("any file name is taken as it is", function()
  for _, name in ipairs { '`date` it\'s "x" $HOME.svg', "|cat.svg", "two\nlines @a.svg" } do
    t.contains(saved(plot.bars { 1 }, name), "</svg>")
  end
end)

t.test("odd values and sizes still give a picture that fits", function()
  for _, values in ipairs {
    { 0 },
    { 5, 5, 5 },
    { 1e-320, 3e-320 },
    { -1.7e308, 1.7e308 },
    { math.mininteger, math.maxinteger },
    { 1e15, 1e15 + 1, 1e15 + 2 },
    { 0.1, 0.1 + 2 ^ -56 },
    { 1, 0 / 0, math.huge, 3 },
  } do
    local rows, long = {}, ("long words "):rep(40)
    for i, value in ipairs(values) do
      rows[i] = { value, value, value }
    end
    local options =
      { title = long, x_label = long, y_label = long, color = values, width = 200, height = 200 }
    for _, figure in ipairs {
      plot.bars(values, options),
      plot.lines(rows, options),
      plot.pairs(rows, options),
    } do
      t.contains(saved(figure, "a.svg"), "</svg>")
      text.width = 40
      for line in tostring(figure):gmatch "[^\n]+" do
        assert(text.display_width(line) <= 40, line)
      end
      text.width = 100
    end
  end
end)

t.test("in the terminal, groups have their symbols and bars their heights", function()
  local drawn = tostring(plot.points({ 1, 2, 2 }, { color = { "a", "b", "b" } }))
  assert(drawn:find "2|%s+x%s+x%s*|" and drawn:find "1|%s+o%s+|", drawn)
  t.contains(drawn, "o a  x b")
  assert(not drawn:find "\27")
  drawn = tostring(plot.bars { 4, 8 })
  local both, second =
    select(2, drawn:gsub("| *#+ +#+ *|", "")), select(2, drawn:gsub("| +#+ *|", ""))
  t.near(both, second, 1)
  assert(both > 4)
end)

t.test("no mix of quotes and signs makes gnuplot expand a macro", function()
  local marks = { "'", "'", '"', "\\", "#", "`", "@GPVAL_PWD", "@GPVAL_PWD", "$x", ";" }
  local labels = { "It's @GPVAL_PWD" }
  for i = 2, 40 do
    labels[i] = table.concat(t.matrix(1, 4, function()
      return marks[math.random(#marks)]
    end)[1])
  end
  local heights = dpwb.range(1, #labels)
  local found = texts(plot.bars(heights, { labels = labels, width = 4000 }))
  for _, label in ipairs(labels) do
    assert(found[label], label)
  end
end)

t.test("characters that XML forbids are spelled out", function()
  local found = texts(plot.bars({ 1 }, { title = "a\u{FFFF}b\u{FFFE}" }))
  assert(found["a\\u{FFFF}b\\u{FFFE}"])
end)

t.test("the locale, GNUTERM and TMPDIR change no figure", function()
  local script = t.file(
    "settings.lua",
    [[
    assert(os.setlocale "")
    os.tmpname = nil
    local figure = require("dpwb").plot.points({ 0.5, 1.25 }, { width = 400 })
    for _, format in ipairs { "svg", "png", "pdf" } do
      figure:save(... .. format)
      io.write(io.open(... .. format):read "a")
    end
    print(figure)
    assert(("%.1f"):format(0.5) == (os.getenv "LOCPATH" and "0,5" or "0.5"))]]
  )
  local function draw(settings)
    local command = "LC_ALL=C %s $DPWB run %s %s 2>&1"
    local output, status = t.shell(command:format(settings, script, t.file "settings."))
    t.equal(status, 0, output)
    return output
  end
  local plain = draw ""
  t.contains(plain, "<svg", "%PDF")
  assert(draw "GNUTERM=none TMPDIR=/no/such" == plain)
  t.equal({ t.shell(("localedef -i de_DE -f ISO-8859-1 %s 2>&1"):format(t.file "de")) }, { "", 0 })
  assert(draw(("LOCPATH=%s LC_ALL=de"):format(t.file "")) == plain)
end)

local function run_with_path(folder, code)
  return t.shell(("PATH=%s $DPWB run %s 2>&1"):format(folder, t.file("script.lua", code)))
end

t.test("without gnuplot a plot says what to install, and the old file stays", function()
  local path = t.file("old.svg", "old")
  local code = "local figure = require('dpwb').plot.bars { 1 }\nprint 'made'\nfigure:save(%q)"
  local output, status = run_with_path(t.file "nowhere", code:format(path))
  t.contains(output, "made", "script.lua:3: plots need gnuplot", "apt-get install gnuplot-nox")
  t.equal({ status, t.read(path) }, { 1, "old" })
end)

t.test("when gnuplot fails halfway, its words are passed on and the old file stays", function()
  local path = t.file("old.svg", "old")
  t.shell(
    "chmod +x " .. t.file("gnuplot", "#!/bin/sh\necho '<svg'; echo 'no such terminal' >&2; exit 1")
  )
  local output =
    run_with_path(t.file "", ("require('dpwb').plot.bars({ 1 }):save(%q)"):format(path))
  t.contains(output, "gnuplot failed: no such terminal")
  t.equal(t.read(path), "old")
end)

t.test("an experiment saves its figures only into a folder that is named", function()
  local script = t.file(
    "experiment.lua",
    [[
    package.path = "scripts/experiments/?.lua"
    local figure = require "figures" ()
    figure("bars", function() print "made"; return require("dpwb").plot.bars { 1 } end)]]
  )
  local run = "$DPWB run --quiet " .. script
  t.equal(t.shell(run), "")
  local folder = t.file "it's new/deeper"
  t.equal(t.shell(('%s --figures "%s" --figure-format svg,pdf'):format(run, folder)), "made\n")
  t.equal(t.shell(('ls "%s"'):format(folder)), "bars.pdf\nbars.svg\n")
  local output, status = t.shell(run .. " --figure x 2>&1")
  t.contains(output, 'did you mean "--figures"')
  t.equal(status, 2)
end)

t.test("a recorded run with a figure verifies", function()
  local code = ("require('dpwb').plot.bars({ 1 }):save(%q)"):format(t.file "kept.pdf")
  local record = t.file "run.json"
  t.shell(("$DPWB run --quiet --record %s %s"):format(record, t.file("script.lua", code)))
  t.contains(t.read(record), "kept.pdf")
  local output, status = t.shell(("$DPWB verify %s 2>&1"):format(record))
  assert(status == 0, output)
end)
