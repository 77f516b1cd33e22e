-- Writes two tables into a folder, with the program's own results for the packages to match.
local dpwb = require "dpwb"

local folder = arg[1] .. "/"

local function written(name, frame)
  frame:write_csv(folder .. name .. ".csv")
  return dpwb.data.read_csv(folder .. name .. ".csv")
end

local function expect(name, model, values)
  local file <close> = assert(io.open(folder .. name .. ".txt", "w"))
  for i = 1, #values do
    file:write(("%a\n"):format(values[i]))
  end
  model:save(folder .. name .. ".json")
end

local wine = dpwb.data.example("wine"):select { "Class", "Alcohol", "Flavanoids", "Hue", "Proline" }
wine = wine:with("Hue", function(row, i)
  return i % 17 == 0 and 0 / 0 or row.Hue
end)
wine = wine:with("cask", function(row, i)
  return i % 23 ~= 0 and (row.Alcohol + i % 3 > 14 and "chêne" or "acier")
end)
wine = written("wine", wine)
local x, numbers = wine:drop "Class", wine:numeric()

-- So wide that the BLAS takes part. The numbers are short, which every reader rounds alike.
local drawn, wide = dpwb.data.simulate { rows = 150, columns = 70, groups = 2 }, {}
for _, name in ipairs(drawn:names()) do
  wide[name] = {}
  for i, value in ipairs(drawn:column(name)) do
    wide[name][i] = math.floor(value * 64) / 64
  end
end
wide = written("wide", dpwb.data.frame(wide, drawn:names()))

local found = dpwb.cluster(x, { seed = 7 })
expect("cluster", found, found:predict(x).log_density)
local rule = dpwb.classify(x, wine:column "Class", { seed = 7 })
expect("classify", rule, rule:predict(x).typicality)
local fit = dpwb.mixture.fit(x, { groups = 3, categorical = "cask", seed = 7 })
expect("mixture", fit, fit:predict(x).log_density)
local factors = dpwb.mixture.fit(wide, { family = "pgmm", model = "UUU", groups = 2, factors = 2 })
expect("factors", factors, factors:predict(wide).log_density)
local posterior = dpwb.dp.mixture(numbers, { sweeps = 100, seed = 7 })
expect("dp_mixture", posterior, posterior:predict(numbers).log_density)
local means = dpwb.dp.means(wide, { groups_hint = 2 })
expect("dp_means", means, means:predict(wide).distances)
