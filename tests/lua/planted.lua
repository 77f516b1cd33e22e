-- Mixtures with known parameters, one for each model, and samples from them. A model's constraints
-- are read here from its published name, not from dpwb's table.
local dpwb = require "dpwb"

local planted = { COLUMNS = 5 }

local P = planted.COLUMNS
local PGMM = { CCC = "CCI", CCU = "CCC", CUC = "CUI", CUU = "CUU", UCC = "UCI", UCU = "UCC" }
PGMM.UUC, PGMM.UUU, PGMM.CCUU, PGMM.UCUU = "UUI", "UUU", "CUC", "UUC"
PGMM.CUCU, PGMM.UUCU = "CCU", "UCU"
local ORDERS = {
  mclust = { "volume", "shape", "axes" },
  teigen = { "volume", "axes", "shape", "df" },
  pgmm = { "loadings", "volume", "shape" },
  mmtfa = { "loadings", "volume", "shape", "df" },
}
local LEVELS = { I = "none", C = "shared", E = "shared", U = "free", V = "free" }

-- All 78, each with its family, its name, and "none", "shared" or "free" for each of its parts.
function planted.models()
  local models = {}
  for family, order in pairs(ORDERS) do
    for _, name in ipairs(dpwb.mixture.models(family)) do
      local model, letters =
        { family = family, name = name }, family == "pgmm" and PGMM[name] or name
      for k, part in ipairs(order) do
        model[part] = LEVELS[letters:sub(k, k)]
      end
      table.insert(models, model)
    end
  end
  return models
end

local function normals(count)
  return dpwb.random.normal { count = count }
end

local function identity_axes()
  local axes = {}
  for k = 1, P do
    axes[k] = { 0, 0, 0, 0, 0 }
    axes[k][k] = 1
  end
  return axes
end

local function turned_axes()
  local axes = identity_axes()
  for _ = 1, 30 do
    local a, b, angle = axes[math.random(2)], axes[math.random(3, P)], 2 * math.pi * math.random()
    for j = 1, P do
      local cos, sin = math.cos(angle), math.sin(angle)
      a[j], b[j] = cos * a[j] + sin * b[j], cos * b[j] - sin * a[j]
    end
  end
  return axes
end

local VOLUMES, DFS = { 1, 2 }, { 5, 12 }
local SHAPES = { { 4, 2, 1, 1 / 2, 1 / 4 }, { 1 / 3, 1, 3, 1.5, 1 / 1.5 } }
local LOADINGS = { { 2, 1.5, -1.5, 1, 1 }, { -1, 2, 1, 1.5, -2 } }
local MEANS = { { 0, 0, 0, 0, 0 }, { 5, -4, 6, 3, 5 } }

-- A row is its mean plus a normal multiple of each of the component's `directions`.
local function component(model, g, axes)
  local function part(name, choices)
    return model[name] == "free" and choices[g] or model[name] == "shared" and choices[1] or nil
  end
  local shape, directions = part("shape", SHAPES), { part("loadings", LOADINGS) }
  for k, axis in ipairs(part("axes", axes) or identity_axes()) do
    local direction = {}
    for j = 1, P do
      direction[j] = axis[j] * math.sqrt(part("volume", VOLUMES) * (shape and shape[k] or 1))
    end
    table.insert(directions, direction)
  end
  local covariance = {}
  for i = 1, P do
    covariance[i] = { 0, 0, 0, 0, 0 }
    for _, direction in ipairs(directions) do
      for j = 1, P do
        covariance[i][j] = covariance[i][j] + direction[i] * direction[j]
      end
    end
  end
  local weight, df = g == 1 and 0.6 or 0.4, part("df", DFS)
  return { weight = weight, mean = MEANS[g], df = df, covariance = covariance }, directions
end

-- Two components, the heavier first, and `count` rows from them. Factor models have one factor.
function planted.sample(model, count)
  local axes, components, rows = { turned_axes(), turned_axes() }, {}, {}
  for g = 1, 2 do
    local c, directions = component(model, g, axes)
    local size = math.floor(c.weight * count)
    local z, gammas =
      normals(size * #directions), c.df and dpwb.random.gamma(c.df / 2, { count = size })
    for i = 1, size do
      local row, stretch = { table.unpack(c.mean) }, gammas and math.sqrt(c.df / 2 / gammas[i]) or 1
      for k, direction in ipairs(directions) do
        local length = stretch * z[(i - 1) * #directions + k]
        for j = 1, P do
          row[j] = row[j] + length * direction[j]
        end
      end
      table.insert(rows, row)
    end
    components[g] = c
  end
  return rows, components
end

return planted
