-- The models that a classifier tries on a view.
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local text = require "dpwb.text"
local views = require "dpwb.classify.views"

local candidates = {}

---Either a shrinkage in closed form, or a model for EM.
---@class dpwb.Candidate
---@field own? number how far each covariance is the component's own
---@field ridge? number
---@field df? number
---@field parts? integer the most components of a class
---@field is_self_trained? boolean whether unlabelled rows join the class that they are given
---@field model? dpwb.Model
---@field factors? integer

-- Linear, halfway, and all but quadratic.
local OWN = { 0, 0.5, 0.95 }
-- The variances of principal components fall much further than those of a table's columns.
local RIDGES = { 3, 1, 0.3, 0.1, 0.01, 1e-4 }
local WIDE_RIDGES = { 1, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6 }
-- Tails that are heavy, and still have four moments.
local DF = 5
local SPLIT_RIDGES = { 0.1, 1e-3 }
-- In the guard the ridge is the noise, which in spectra may be tiny.
local GUARD_RIDGES = { 3, 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-5 }
local WIDE_GUARD_RIDGES = { 1, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7 }
-- A further component needs this many rows for each number of its mean.
local ROWS_PER_COLUMN = 0.5

---What is used where no two classes can be validated.
---@type dpwb.Candidate
candidates.CAUTIOUS = { own = 0, ridge = 0.1, df = DF, parts = 1 }

-- From each family, a model whose constraints the closed forms do not have.
local BY_EM = { "mclust:VVI", "teigen:UCCU", "pgmm:UCU", "mmtfa:CUCC" }
local EM_FACTORS = 2
-- For the factor models that the options name.
local FACTORS = { 1, 2, 3, 5, 8, 12, 18, 27 }

---Every combination of the values that are listed for each key, added to the list.
---@param list dpwb.Candidate[]
---@param choices table<string, any[]?> where false stands for nil
local function add_product(list, choices)
  local product = { {} }
  for _, key in ipairs { "is_self_trained", "parts", "own", "ridge", "df", "model", "factors" } do
    local longer = {}
    for _, partial in ipairs(product) do
      for _, value in ipairs(choices[key] or { false }) do
        local candidate = lists.copy_fields(partial)
        candidate[key] = value or nil
        table.insert(longer, candidate)
      end
    end
    product = longer
  end
  lists.extend(list, product)
end

---The numbers of components to try. The least is always among them.
---@param study dpwb.Study
---@param width integer
---@return integer[]
local function component_counts(study, width)
  local largest = math.max(table.unpack(study.sizes))
  local needed = ROWS_PER_COLUMN * math.min(width, views.MOST_COLUMNS)
  local counts = {}
  for k, parts in ipairs(lists.sorted(lists.distinct(study.options.components))) do
    if k == 1 or largest >= parts * needed then table.insert(counts, parts) end
  end
  return counts
end

---The least number of components gets every choice, and the others a few.
---@param study dpwb.Study
---@param width integer
---@param ridges number[]
---@param choices table<string, any[]?> beside `parts`, `own` and `ridge`
---@return dpwb.Candidate[]
local function shrunk(study, width, ridges, choices)
  local list = {}
  for k, parts in ipairs(component_counts(study, width)) do
    choices.parts = { parts }
    choices.own = #study.classes * parts == 1 and { 0 } or k == 1 and OWN or { OWN[1], OWN[2] }
    choices.ridge = k == 1 and ridges or SPLIT_RIDGES
    add_product(list, choices)
    choices.df = nil
  end
  return list
end

---Whether the options name the models to choose from.
---@param options table
---@return boolean
function candidates.are_narrowed(options)
  return (options.family or options.models or options.factors) ~= nil
end

---@param counts integer[] of factors
---@param width integer
---@return integer[] those that so many columns identify
local function identified(counts, width)
  local kept = {}
  for _, count in ipairs(counts) do
    if count <= models.most_factors(width) then table.insert(kept, count) end
  end
  return kept
end

---@param list dpwb.Candidate[]
---@param chosen dpwb.Model[]
---@param factors integer[] for those that have any
local function add_models(list, chosen, factors)
  for _, model in ipairs(chosen) do
    local has_factors = model.structure == "factor"
    add_product(list, { model = { model }, factors = has_factors and factors or nil })
  end
end

---@param study dpwb.Study
---@param width integer
---@return dpwb.Candidate[]
local function named_models(study, width)
  local options, list = study.options, {}
  local factors = options.factors or identified(FACTORS, width)
  local family = options.family or not options.models and { "pgmm" } or nil
  add_models(list, models.resolve(options.models or { "all" }, family, width, "models"), factors)
  return list
end

---The candidates for telling the classes apart.
---@param study dpwb.Study
---@param width integer of the view
---@param is_first boolean whether it is the first view, which alone gets the models of EM
---@return dpwb.Candidate[]
function candidates.for_classes(study, width, is_first)
  if candidates.are_narrowed(study.options) then return named_models(study, width) end
  local is_wide = width > views.MOST_COLUMNS
  local has_em = is_first and not is_wide and not study.categories[1]
  local list = shrunk(study, width, is_wide and WIDE_RIDGES or RIDGES, {
    df = { false, DF },
    is_self_trained = study.has_unlabelled and { true, false } or nil,
  })
  if has_em then
    local factors = math.min(EM_FACTORS, math.max(1, models.most_factors(width)))
    add_models(list, models.resolve(BY_EM, nil, width, "models"), identified({ factors }, width))
  end
  return list
end

---The candidates for telling how far out a row lies.
---@param study dpwb.Study
---@param width integer of the view
---@return dpwb.Candidate[]
function candidates.for_guard(study, width)
  return shrunk(study, width, width > views.MOST_COLUMNS and WIDE_GUARD_RIDGES or GUARD_RIDGES, {})
end

---@param candidate dpwb.Candidate
---@return string
function candidates.title(candidate)
  local model = candidate.model
  if model then
    local factors = candidate.factors and ", " .. text.count(candidate.factors, "factor") or ""
    return ("%s %s%s"):format(model.family, model.name, factors)
  end
  local words = { candidate.df and "t" or "Gaussian" }
  table.insert(words, candidate.own > 0 and ("%g own"):format(candidate.own) or "pooled")
  table.insert(words, ("ridge %g"):format(candidate.ridge))
  if candidate.parts > 1 then table.insert(words, candidate.parts .. " components a class") end
  if candidate.is_self_trained then table.insert(words, "with the unlabelled rows") end
  return table.concat(words, ", ")
end

return candidates
