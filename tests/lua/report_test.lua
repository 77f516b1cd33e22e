-- :report and dpwb cluster --report: what the page says, and that it stands alone.
local dpwb = require "dpwb"
local t = require "testing"

local SCRIPT = "<script>alert('a&b\")</script>"
local ESCAPED = "&lt;script&gt;alert(&#39;a&amp;b&quot;)&lt;/script&gt;"
local TAGS = " html head meta title style body h1 h2 h3 section p ul li b span figure picture source img "
  .. "figcaption div table thead tbody tr th td pre "

-- Only its own tags, all closed in order, and no address but those that hold their picture.
local function read_page(path)
  local page, open = t.read(path), {}
  for slash, name in page:gmatch "<(/?)(%w+)" do
    assert(TAGS:find(" " .. name .. " ", 1, true), "a tag " .. name)
    if slash == "/" then
      t.equal(table.remove(open), name)
    elseif not (" meta source img "):find(" " .. name .. " ") then
      table.insert(open, name)
    end
  end
  t.equal(open, {})
  for address in page:gmatch ' src%a*="([^"]*)"' do
    assert(address:find "^data:image/[%l+]+;base64,[%w+/]+=*$", address:sub(1, 60))
  end
  assert(utf8.len(page) and not page:find "href=" and not page:find "url%(")
  return page
end

local function report_of(result, options)
  result:report(t.file "report.html", options)
  return read_page(t.file "report.html")
end

local function loaded(result)
  result:save(t.file "model.json")
  return dpwb.mixture.load(t.file "model.json")
end

local function call_in(page)
  local call = page:match '<pre class="call">(.-)</pre>'
  return (
    call:gsub(
      "&[#%w]+;",
      { ["&lt;"] = "<", ["&gt;"] = ">", ["&amp;"] = "&", ["&quot;"] = '"', ["&#39;"] = "'" }
    )
  )
end

-- 40 rows around 0 and 20 around 10, in a column with a hostile name.
local function two_groups()
  local noise = dpwb.random.normal { count = 120, seed = 1 }
  local rows = {}
  for i = 1, 60 do
    local shift = i > 40 and 10 or 0
    rows[i] = { [SCRIPT] = shift + noise[i], y = shift + noise[60 + i], flat = 1 }
    rows[i].kind = i > 40 and "<i>" or SCRIPT
  end
  return dpwb.data.frame(rows)
end

t.test("a clustering's page has the answer first, and its call repeats the run", function()
  local x = two_groups()
  local found = dpwb.cluster(x, { seed = 7 })
  local page = report_of(found, { title = SCRIPT })
  t.contains(
    page:match "^(.-)<h2>",
    "<h1>" .. ESCAPED,
    "60 rows fall into 2 groups",
    "40 rows (67%)",
    "high " .. ESCAPED
  )
  assert(page:find "<h2>Figures.*<h2>Tables.*left out</h2>.*Left out [^\n]*flat.*<h2>How to repeat")
  t.contains(call_in(page), "seed = 7")
  local again = assert(load("return " .. call_in(page), "call", "t", { dpwb = dpwb, x = x }))()
  t.equal(again.labels, found.labels)
  t.contains(report_of(loaded(found)), "fall into 2 groups", "<img", "no rows")
end)

t.test("a picture decodes to an SVG in which names are text", function()
  local fit = dpwb.mixture.fit(two_groups():select { SCRIPT }, { model = "VVV", groups = 2 })
  local encoded = report_of(fit):match 'src="data:image/svg%+xml;base64,([^"]*)'
  local picture = t.shell("base64 -d " .. t.file("picture", encoded))
  assert(picture:find "^<%?xml.*</svg>%s*$" and not picture:find "<script")
  t.contains(picture, "&lt;script")
end)

t.test("a mixed fit's call fits it again, and a loaded one shows its probabilities", function()
  local x = two_groups():drop "flat"
  local fit =
    dpwb.mixture.fit(x, { categorical = "kind", model = "EEI", groups = 2, transform = "power" })
  local again =
    assert(load("return " .. call_in(report_of(fit)), "call", "t", { dpwb = dpwb, x = x }))()
  t.near(again.loglik, fit.loglik, 1e-6)
  t.contains(
    report_of(loaded(fit)),
    "kind = " .. ESCAPED .. '</th><td class="right">1.000</td><td class="right">0.000'
  )
end)

t.test("a classifier's page says what to expect, also once it is loaded", function()
  local x = two_groups()
  local rule =
    dpwb.classify(x:select { SCRIPT, "y" }, x:column "kind", { sample = dpwb.range(1, 60) })
  -- Wilson's interval for 60 of 60 starts at 60 / (60 + 1.96 ^ 2).
  local lead = "about 100.0% of new samples (95% interval: 94.0% to 100.0%)"
  t.contains(report_of(rule), lead, "<b>" .. ESCAPED, "<img", "sample = sample")
  t.contains(report_of(loaded(rule)), lead, "Which classes are confused")
  local doubled = x:select({ "y" }):with("z", x:column "y")
  t.contains(report_of(dpwb.classify(doubled, x:column "kind")), "The rows in order")
end)

t.test("--report gives a command that writes the same page again", function()
  local folder = t.file ""
  two_groups():write_csv(t.file "it's <b>.csv")
  local shell = ('cd %s && PATH="$(dirname "$DPWB"):$PATH" && '):format(folder)
  for flags, says in pairs {
    ["--truth kind"] = "ARI 1.000",
    ["--known kind"] = "Expect",
    ["--criterion icl --groups 1,2"] = "by ICL",
  } do
    local output, status =
      t.shell(shell .. ([[dpwb cluster "it's <b>.csv" --report r.html %s 2>&1]]):format(flags))
    assert(status == 0, output)
    local page = read_page(t.file "r.html")
    t.contains(page, "it&#39;s &lt;b&gt;.csv</h1>", says, "flat")
    if says == "Expect" then
      os.remove(t.file "r.html")
      t.shell(shell .. call_in(page) .. " 2>&1")
      assert(t.read(t.file "r.html") == page)
    end
  end
end)

t.test("no data is replaced, and a failure leaves the old page", function()
  local fit, old =
    dpwb.mixture.fit(two_groups():select { "y" }, { groups = 1 }), t.file("old.html", "old")
  t.fails(function()
    fit:report(t.file("data.csv", "1"))
  end, "end its name in .html")
  two_groups():write_csv(t.file "x.csv")
  local output =
    t.shell(('PATH=/none "$DPWB" cluster %s --report %s 2>&1'):format(t.file "x.csv", old))
  t.contains(output, "2 groups", "need gnuplot")
  t.equal(t.read(old), "old")
end)

t.test("a wild cell is named, and does not stretch the figures", function()
  local y = table.move(two_groups():column "y", 1, 60, 1, {})
  y[3] = 1e9
  t.contains(
    report_of(dpwb.cluster(two_groups():with("y", y))),
    "1 row belongs to no group",
    "row 3",
    "beyond the axes"
  )
end)
