-- Whether a fit is a maximum among the mixtures that its model allows, for tests of all 78.
local dpwb = require "dpwb"
local planted = require "planted"
local t = require "testing"

local summit = {}

local P = planted.COLUMNS

function summit.for_every_model(property, body)
  t.test(property, function()
    for index, model in ipairs(planted.models()) do
      dpwb.seed(index)
      local ok, message = pcall(body, model)
      if not ok then error(("%s %s: %s"):format(model.family, model.name, message), 0) end
    end
  end)
end

function summit.fit(model, rows, options)
  options.family, options.model, options.standardize = model.family, model.name, false
  options.groups, options.factors = 2, model.loadings and 1
  return dpwb.mixture.fit(rows, options)
end

function summit.check_rising(trace, rounding)
  for i = 2, #trace do
    assert(
      trace[i] >= trace[i - 1] - (rounding or 1e-9),
      ("the objective falls at iteration %d"):format(i)
    )
  end
end

-- Rows that obey no constraint and lack some cells, their labels with a few wrong, and weights.
function summit.hard_problem(model)
  local free = { volume = "free", shape = "free", df = "free" }
  free[model.loadings and "loadings" or "axes"] = "free"
  local rows, labels, weights = planted.sample(free, 80), {}, {}
  for i = 1, #rows do
    labels[i], weights[i] = (i <= 48) == (math.random() < 0.9) and 1 or 2, math.random(3)
  end
  for _ = 1, 20 do
    rows[math.random(#rows)][math.random(2, P)] = 0 / 0
  end
  return rows, labels, weights
end

-- A component after each of its parts is multiplied by a factor, or its mean moved by that less 1.
local function moved(own, by)
  local copy = { weight = own.weight, mean = {}, df = own.df and own.df * (by.df or 1) }
  for j = 1, P do
    copy.mean[j] = own.mean[j] + (by.mean or 1) - 1
  end
  copy.covariance = t.matrix(P, P, function(i, j)
    if not own.loadings then return own.covariance[i][j] * (by.covariance or 1) end
    local common = own.loadings[i][1] * own.loadings[j][1] * (by.loadings or 1)
    return common + (i == j and own.noise[i] * (by.noise or 1) or 0)
  end)
  return copy
end

-- The slope of the objective as one part of some groups is moved.
local function slope(components, part, groups, objective)
  local step, values = 1e-4, {}
  for k, factor in ipairs { 1 - step, 1 + step } do
    local all = {}
    for g, own in ipairs(components) do
      all[g] = moved(own, { [part] = groups[g] and factor or 1 })
    end
    values[k] = objective(all)
  end
  return (values[2] - values[1]) / (2 * step)
end

-- Checks that the objective is level along each part that `fixed` leaves free.
function summit.check(model, fit, fixed, objective)
  local levels = { mean = "free", df = model.df, loadings = model.loadings }
  levels[model.loadings and "noise" or "covariance"] = model.volume
  for part, level in pairs(levels) do
    local sets = level == "free" and { { true, false }, { false, true } } or { { true, true } }
    for _, groups in ipairs(sets) do
      local g = groups[1] and 1 or 2
      local df, held = fit.components[g].df, fixed[part]
      local is_held = held and (type(held) ~= "table" or held[g])
      local is_on_bound = part == "df" and (df < 2.001 or df > 199.9)
      if not is_held and not is_on_bound then
        t.near(slope(fit.components, part, groups, objective), 0, 0.01, "the slope in " .. part)
      end
    end
  end
end

return summit
