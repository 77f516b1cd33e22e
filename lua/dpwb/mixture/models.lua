-- The table in which each model is a row, and how users' names pick rows from it.
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local spelling = require "dpwb.spelling"

local models = {}

---A switch is 0 for none, 1 for shared by the groups, or 2 for free.
---@class dpwb.Model
---@field family string
---@field name string
---@field structure "eigen"|"factor"
---@field volume integer of a factor structure, the size of the noise
---@field shape integer of a factor structure, the shape of the noise
---@field orientation integer of a factor structure, the loadings
---@field tails integer the degrees of freedom; 0 is Gaussian
---@field is_univariate boolean

local LEVELS = { I = 0, C = 1, E = 1, U = 2, V = 2 }

-- A model is spelled NAME, or NAME=LETTERS where the name is not its letters. `letters` says which
-- switch each letter sets. On one column, `univariate` stands in for the other sets.
---@type table<string, table<string, any>>
local FAMILIES = {
  mclust = {
    structure = "eigen",
    letters = { "volume", "shape", "orientation" },
    all = "EII VII EEI VEI EVI VVI EEE VEE EVE VVE EEV VEV EVV VVV",
    classic = "EII VII EEI VEI EVI VVI EEE EEV VEV VVV",
    univariate = "E V",
  },
  teigen = {
    structure = "eigen",
    letters = { "volume", "orientation", "shape", "tails" },
    all = [[CIIC CIIU UIIC UIIU CICC CICU UICC UICU CIUC CIUU UIUC UIUU CCCC CCCU
            UCCC UCCU CCUC CCUU UCUC UCUU CUCC CUCU UUCC UUCU CUUC CUUU UUUC UUUU]],
    classic = [[CIIC CIIU UIIC UIIU CICC CICU UICC UICU CIUC CIUU UIUC UIUU CCCC CCCU
                CUCC CUCU UUCC UUCU UUUC UUUU]],
    univariate = "CIIC CIIU UIIC UIIU",
  },
  pgmm = {
    structure = "factor",
    letters = { "orientation", "volume", "shape" },
    all = [[CCC=CCI CCU=CCC CUC=CUI CUU UCC=UCI UCU=UCC UUC=UUI UUU
            CCUU=CUC UCUU=UUC CUCU=CCU UUCU=UCU]],
    classic = "CCC=CCI CCU=CCC CUC=CUI CUU UCC=UCI UCU=UCC UUC=UUI UUU",
  },
  lca = { structure = "eigen", letters = { "volume", "shape" }, all = "LCA=II" },
  mmtfa = {
    structure = "factor",
    letters = { "orientation", "volume", "shape", "tails" },
    all = [[CCIC CCIU CUIC CUIU CCCC CCCU CUCC CUCU CCUC CCUU CUUC CUUU
            UCIC UCIU UUIC UUIU UCCC UCCU UUCC UUCU UCUC UCUU UUUC UUUU]],
    classic = "CCC=CUIC CCU=CUIU UCC=UUIC UCU=UUIU UUC=UUUC UUU=UUUU",
  },
}

---Those that describe plain numbers. A table without any has the latent class model alone.
models.FAMILIES = { "mclust", "teigen", "pgmm", "mmtfa" }

local SWITCHES = { "volume", "shape", "orientation", "tails" }

---@type table<string, dpwb.Model> by "family:NAME"
local by_key = {}

---@param family string
---@param written string
---@return dpwb.Model
local function add_row(family, written)
  local name, letters = written:match "^%u+", written:match "%u+$"
  local model = { family = family, name = name, structure = FAMILIES[family].structure }
  model.is_univariate = #letters == 1
  for _, switch in ipairs(SWITCHES) do
    model[switch] = 0
  end
  for k = 1, #letters do
    model[FAMILIES[family].letters[k]] = LEVELS[letters:sub(k, k)]
  end
  by_key[family .. ":" .. name] = by_key[family .. ":" .. name] or model
  return by_key[family .. ":" .. name]
end

---@type table<string, table<string, dpwb.Model[]>>
local sets = {}
for family, definition in pairs(FAMILIES) do
  sets[family] = {}
  for _, set in ipairs { "all", "classic", "univariate" } do
    sets[family][set] = {}
    local spellings = definition[set] or definition.all
    for written in spellings:gmatch "%S+" do
      table.insert(sets[family][set], add_row(family, written))
    end
  end
end

---@param family string
---@param name string
---@return dpwb.Model?
function models.get(family, name)
  return by_key[family .. ":" .. name]
end

---@param family string
---@param set string
---@return string[]
function models.names(family, set)
  return lists.pluck(sets[family][set], "name")
end

---@param name string
---@param families string[]
---@return string[]
local function keys_named(name, families)
  local keys = {}
  for _, family in ipairs(families) do
    if models.get(family, name) then table.insert(keys, family .. ":" .. name) end
  end
  return keys
end

---@param name string
---@param families string[]
---@param option string
local function refuse_name(name, families, option)
  local elsewhere, hint = keys_named(name:upper():match "[^:]*$", models.FAMILIES), ""
  if #elsewhere > 0 then
    hint = ('; did you mean "%s"?'):format(table.concat(elsewhere, '" or "'))
  elseif #families == 1 then
    hint = "; its models are " .. table.concat(models.names(families[1], "all"), ", ")
  end
  local where = #families == #models.FAMILIES and "any family" or table.concat(families, " or ")
  fail("%s: there is no model %s in %s%s", spelling.option(option), schema.show(name), where, hint)
end

---@param name string
---@param families string[]
---@param option string
---@return dpwb.Model
local function find(name, families, option)
  local keys = by_key[name] and { name } or keys_named(name, families)
  if #keys == 0 then refuse_name(name, families, option) end
  if #keys > 1 then
    local choices = table.concat(keys, '" or "')
    fail('%s: the name "%s" is ambiguous; write "%s"', spelling.option(option), name, choices)
  end
  return by_key[keys[1]]
end

---@param families string[]
---@return string[]
local function spelled_out(families)
  return lists.position(families, "all") and models.FAMILIES or lists.distinct(families)
end

---@param name string of a model or of a set
---@param families string[]?
---@param columns integer
---@param option string
---@return dpwb.Model[]
local function rows_named(name, families, columns, option)
  local prefix, set = name:match "^(%l+):(%l+)$"
  if sets[prefix] then families = { prefix } end
  set = sets[prefix] and set or name
  if set ~= "all" and set ~= "classic" then
    return { find(name, spelled_out(families or { "all" }), option) }
  end
  local rows = {}
  for _, family in ipairs(spelled_out(families or { "mclust" })) do
    lists.extend(rows, sets[family][columns == 1 and "univariate" or set])
  end
  return rows
end

---The models that the user's names stand for, each once.
---@param names string[]
---@param families string[]? without them a set is mclust's, and a name is sought in every family
---@param columns integer
---@param option string as messages name it
---@return dpwb.Model[]
function models.resolve(names, families, columns, option)
  local resolved = {}
  for _, name in ipairs(names) do
    for _, model in
      ipairs(name == "LCA" and sets.lca.all or rows_named(name, families, columns, option))
    do
      if model.family == "lca" and columns > 0 then
        fail 'the latent class model takes no plain numbers; give `categorical = "all"`'
      end
      if model.is_univariate and columns > 1 then
        fail("%s: model %s is for one column, not %d", spelling.option(option), model.name, columns)
      end
      table.insert(resolved, model)
    end
  end
  return columns == 0 and sets.lca.all or lists.distinct(resolved)
end

---The names of the t models whose groups share their degrees of freedom.
---@param columns integer
---@return string[]
function models.with_shared_df(columns)
  local names = {}
  for _, model in ipairs(sets.teigen[columns == 1 and "univariate" or "all"]) do
    if model.tails == 1 then table.insert(names, "teigen:" .. model.name) end
  end
  return names
end

---Whether two rows are one model, perhaps under two names.
---@param a dpwb.Model
---@param b dpwb.Model
---@return boolean
function models.is_same(a, b)
  for _, switch in ipairs(SWITCHES) do
    if a[switch] ~= b[switch] then return false end
  end
  return a.family == b.family
end

---The sum of the switches: of two equivalent cells, the simpler has less.
---@param model dpwb.Model
---@return integer
function models.freedom(model)
  return model.volume + model.shape + model.orientation + model.tails
end

---@param model dpwb.Model
---@return boolean
function models.is_dense(model)
  return model.structure == "eigen" and model.orientation > 0
end

---The most factors that so many columns identify.
---@param columns integer
---@return integer
function models.most_factors(columns)
  local factors = 0
  while (columns - factors - 1) ^ 2 > columns + factors + 1 do
    factors = factors + 1
  end
  return factors
end

---A model as the native modules read it.
---@param model dpwb.Model
---@param blocks dpwb.Blocks
---@param groups integer
---@param factors? integer
---@return dpwb.NativeModel
function models.native(model, blocks, groups, factors)
  local native =
    { structure = model.structure, blocks = blocks, groups = groups, factors = factors }
  for _, switch in ipairs(SWITCHES) do
    native[switch] = model[switch]
  end
  return native
end

local WORDS = {
  eigen = {
    volume = { "equal volumes", "varying volumes" },
    shape = { [0] = "spherical", "equal shapes", "varying shapes" },
    orientation = { [0] = "along the axes", "equal orientations", "varying orientations" },
  },
  factor = {
    volume = { "equal noise sizes", "varying noise sizes" },
    shape = { [0] = "isotropic noise", "equal noise shapes", "varying noise shapes" },
    orientation = { "shared loadings", "own loadings" },
  },
}
local TAIL_WORDS = { [0] = "Gaussian", "t with shared df", "t with own df" }

---What the letters mean, as in "Gaussian, equal volumes, spherical".
---@param model dpwb.Model
---@return string
function models.in_words(model)
  if model.family == "lca" then
    return "latent classes, in each of which the columns are independent"
  end
  local own, words = WORDS[model.structure], { TAIL_WORDS[model.tails] }
  table.insert(words, own.volume[model.volume])
  if not model.is_univariate then table.insert(words, own.shape[model.shape]) end
  if model.shape + model.orientation > 0 then
    table.insert(words, own.orientation[model.orientation])
  end
  return table.concat(words, ", ")
end

return models
