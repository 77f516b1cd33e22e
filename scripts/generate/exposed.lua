-- A function's options, as a package for another language offers them.
local catalog = require "dpwb.help.catalog"
local spelling = require "dpwb.spelling"

local exposed = {}

---@class generate.Language
---@field words table<string, string> its own for true, false and the like
---@field list string the format of a list, given its items
---@field record string the format of a table of one field
---@field renamed table<string, string> options
---@field cluster string its name for dpwb.cluster

local STEPS = catalog.named("preprocess")[1].details:match "On%s+each%s+row.*"

-- What a package's user is told in place of what only holds in Lua.
local REWORDED = {
  { "; or from what this function of .- returns", "" },
  { ", a fit or a function", " or a fit" },
  { "The help of dpwb%.preprocess lists them%.", STEPS },
  { "The seed of this call, in place of the run's", "The seed, which is 1 by default" },
  { "{(mean, kappa, df), scale}", "%1 and scale" },
  { "even {}", "even an empty one" },
}

local COVARIATES = {
  annotation = "string|string[]",
  help = " Takes the names of such columns in the data, which are then not clustered; or a frame.",
}

---Help that speaks the language.
---@param prose string
---@param language generate.Language
---@return string
function exposed.prose(prose, language)
  for _, change in ipairs(REWORDED) do
    prose = prose:gsub("%s+", " "):gsub(change[1], change[2])
  end
  prose = prose:gsub("dpwb%.cluster", language.cluster):gsub("{([%d, ]+)}", function(items)
    return language.list:format(items)
  end)
  prose = prose:gsub("`([%w_]+)`", function(name)
    return ("`%s`"):format(language.renamed[name] or name)
  end)
  -- In prose, a table is the user's data.
  local words = { ["true"] = language.words["true"], ["false"] = language.words["false"] }
  return spelling.values(prose, { words = words, record = language.record })
end

---@param option dpwb.Option
---@param language generate.Language
---@return string
local function help_of(option, language)
  local meaning, takes = catalog.option_text(option):match "^(.*)( Takes .*)$"
  if option[1] == "covariates" then takes = COVARIATES.help end
  meaning = meaning:gsub("A table may", spelling.values("A table may", language))
  return exposed.prose(meaning .. spelling.values(takes, language), language)
end

---The options that another language can give, which has no way to pass a function.
---@param topic dpwb.Topic
---@param language generate.Language
---@return {own: string, name: string, annotation: string, help: string}[]
function exposed.options(topic, language)
  local options = {}
  for _, option in ipairs(topic.options.options) do
    if option[2].annotation ~= "function" then
      table.insert(options, {
        own = option[1],
        name = language.renamed[option[1]] or option[1],
        annotation = (option[1] == "covariates" and COVARIATES or option[2]).annotation,
        help = help_of(option, language),
      })
    end
  end
  return options
end

return exposed
