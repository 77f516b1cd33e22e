local dpwb = require "dpwb"
local t = require "testing"

local NAN = 0 / 0

local function through(steps, rows, new)
  return dpwb.preprocess(rows, steps):apply(new or rows)
end

local function curve(count, value)
  return t.matrix(1, count, function(_, j)
    return value(j)
  end)
end

t.test("snv and normalize scale each row by its own cells", function()
  t.near(
    through("snv", { { 1, 2, NAN, 3 }, { 5, 5, 5, 5 } }),
    { { -1, 0, NAN, 1 }, { 0, 0, 0, 0 } },
    1e-14
  )
  t.near(through("normalize", { { 3, -4, 1 } }), { { 3 / 8, -4 / 8, 1 / 8 } }, 1e-14)
  t.near(through("normalize:length", { { 3, -4 } }), { { 0.6, -0.8 } }, 1e-14)
  t.near(through("normalize:peak", { { 3, -4 } }), { { 0.75, -1 } }, 1e-14)
end)

t.test("msc takes a new row to the mean of the fitted ones", function()
  local rows = { { 0, 2, 1, 7 }, { 2, 4, 3, 5 } }
  t.near(through("msc", rows, { { 13, 19, 16, 28 } }), { { 1, 3, 2, 6 } }, 1e-13)
end)

t.test("savgol has the weights of Savitzky and Golay's table", function()
  local spike = { { 0, 0, 0, 0, 35, 0, 0, 0, 0 } }
  t.near(through("savgol:5:2,range:3:7", spike), { { -3, 12, 17, 12, -3 } }, 1e-12)
  t.near(through("savgol:5:2:1,range:3:7", spike), { { 7, 3.5, 0, -3.5, -7 } }, 1e-12)
end)

t.test("savgol differentiates a polynomial exactly, up to the ends", function()
  local cubic = curve(12, function(j)
    return j ^ 3
  end)
  local second = curve(12, function(j)
    return 6 * j
  end)
  t.near(through("savgol:7:3:2", cubic), second, 1e-9)
end)

t.test("a gap does not spread through savgol", function()
  t.near(through("savgol:3:1:1", { { 2, 4, NAN, 8, 10 } }), { { 2, 2, NAN, 2, 2 } }, 1e-13)
end)

t.test("detrend leaves what is orthogonal to the polynomials", function()
  local wave = { -1, 2, 0, -2, 1 } -- the cubic orthogonal polynomial of five points
  local row = curve(5, function(j)
    return wave[j] + 3 - j + j ^ 2
  end)
  t.near(through("detrend", row), { wave }, 1e-12)
end)

t.test("ranges go by wavelength where the names are numbers", function()
  local x = dpwb.data.read_csv(t.file("x.csv", "1100,1102,1104,1106\n1,2,3,4\n"), { header = true })
  t.equal(through("range:1106:1101,omit:1104:1104", x):names(), { "1102", "1106" })
  t.fails(function()
    through("range:1:3", x)
  end, "leaves no column", "1100 to 1106")
end)

t.test("log, asinh and scale change each cell", function()
  t.near(through("log:1", { { 0, math.exp(2) - 1 } }), { { 0, 2 } }, 1e-14)
  t.near(through("asinh:4", { { 3, -3 } }), { { math.log(2), -math.log(2) } }, 1e-14)
  t.near(through("scale", { { 1, 7 }, { 3, 7 }, { 5, 7 } }, { { 7, 8 } }), { { 2, 1 } }, 1e-14)
  t.fails(function()
    through("log", { { 1, 0 } })
  end, 'cannot take 0, in column "V2"')
end)

t.test("pca finds the axes of long and of wide data, and fills a gap from them", function()
  for _, columns in ipairs { 2, 9 } do
    local function row(along, across)
      return curve(columns, function(j)
        return 1 + (({ 0.6 * along + 0.8 * across, 0.8 * along - 0.6 * across })[j] or 0)
      end)[1]
    end
    local rows = { row(5, 0), row(-5, 0), row(0, 0.01), row(0, -0.01) }
    t.near(through("pca:1:residual", rows, { row(2, 3) }), { { 2, 3 } }, 1e-12)
    local gap = row(2, 0)
    gap[1] = NAN
    t.near(through("pca:1", rows, { gap }), { { 2 } }, 0.01)
  end
end)

t.test("a wrong step is refused by name", function()
  for steps, message in pairs {
    svn = 'did you mean "snv"',
    ["savgol:4"] = "the window must be odd",
    ["savgol:5"] = "needs at least 5 columns",
    ["snv:2"] = "too many arguments",
    pca = '"count" in the step "pca"',
  } do
    t.fails(function()
      through(steps, { { 1, 2, 4 } })
    end, message)
  end
end)
