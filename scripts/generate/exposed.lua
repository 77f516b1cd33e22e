-- A function's options, as a package for another language offers them.
local catalog = require "dpwb.help.catalog"

local exposed = {}

---@class generate.Language
---@field words table<string, string> its own for true, false and the like
---@field list string the format of a list, given its items
---@field renamed table<string, string> options

---Help that speaks the language.
---@param prose string
---@param language generate.Language
---@return string
function exposed.prose(prose, language)
  prose = prose:gsub("%s+", " "):gsub("{([%d, ]+)}", function(items)
    return language.list:format(items)
  end)
  prose = prose:gsub('[%w_"]+', language.words):gsub("`([%w_]+)`", function(name)
    return ("`%s`"):format(language.renamed[name] or name)
  end)
  return prose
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
        annotation = option[2].annotation,
        help = exposed.prose(catalog.option_text(option), language),
      })
    end
  end
  return options
end

return exposed
