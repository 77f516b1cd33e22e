-- help(x): the topics as text for a terminal.
local catalog = require "dpwb.help.catalog"
local fail = require "dpwb.fail"
local layout = require "dpwb.help.layout"
local schema = require "dpwb.schema"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

local help = {}

---@param list dpwb.Topic[]
---@param term fun(topic: dpwb.Topic): string
---@return {[1]: string, [2]: string}[]
local function summaries(list, term)
  local entries = {}
  for i, topic in ipairs(list) do
    entries[i] = { term(topic), topic.summary }
  end
  return entries
end

---@param topic dpwb.Topic
---@return string
local function full_name(topic)
  return topic.name
end

---@param topic dpwb.Topic
---@return string
local function short_name(topic)
  return topic.name:match "[^.:]*$"
end

---The headings of a topic's lists, each with its entries.
---@param topic dpwb.Topic
---@return {[1]: string, [2]: {[1]: string, [2]: string}[]}[]
local function lists(topic)
  local options, modules, types = {}, {}, {}
  for i, option in ipairs(topic.options and topic.options.options or {}) do
    options[i] = { option[1], catalog.option_text(option) }
  end
  if topic.name == "dpwb" then
    for _, section in ipairs(catalog.sections) do
      if section ~= topic then
        table.insert(catalog.is_type(section) and types or modules, section)
      end
    end
  end
  local members = summaries(catalog.members(topic), short_name)
  return {
    { "Options", options },
    { "Modules", summaries(modules, full_name) },
    { "Fields", topic.fields or {} },
    { catalog.is_type(topic) and "Methods" or "Functions", members },
    { "Results", summaries(types, full_name) },
  }
end

---@param topic dpwb.Topic
---@param width integer
---@return string[] paragraphs
local function page(topic, width)
  local paragraphs = { catalog.title(topic), text.wrap(topic.summary, width) }
  if topic.details then table.insert(paragraphs, text.wrap(topic.details, width)) end
  for _, list in ipairs(lists(topic)) do
    if #list[2] > 0 then
      table.insert(paragraphs, list[1] .. ":\n" .. layout.list(list[2], width))
    end
  end
  if topic.returns then
    table.insert(paragraphs, "Returns:\n  " .. text.wrap(topic.returns, width, 2))
  end
  if topic.example then table.insert(paragraphs, "Example:\n" .. layout.indent(topic.example)) end
  return paragraphs
end

---@param name string
---@param width integer
---@return string?
local function text_for_name(name, width)
  local named = catalog.named(name)
  local is_exact = #named == 1 or named[1] and named[1].name == name:gsub("^dpwb%.", "")
  local paragraphs = is_exact and page(table.remove(named, 1), width) or {}
  local others = (is_exact or #named > 0) and named or catalog.mentioning(name)
  if #others > 0 then
    local heading = is_exact and "See also:\n" or ('Topics for "%s":\n'):format(name)
    table.insert(paragraphs, heading .. layout.list(summaries(others, full_name), width))
  end
  return #paragraphs > 0 and table.concat(paragraphs, "\n\n") or nil
end

---The help on a name, function, module or result; or nil and a message.
---@param subject any
---@param width integer
---@return string?
---@return string? problem
function help.text(subject, width)
  if type(subject) ~= "string" then
    local topic = topics.of[subject] or topics.of[getmetatable(subject)]
    if topic then return table.concat(page(topic, width), "\n\n") end
  end
  local found = type(subject) == "string" and text_for_name(subject, width)
  if found then return found end
  local hint = schema.suggestion(subject, catalog.names)
  return nil, ("there is no help on %s%s"):format(schema.show(subject), hint)
end

---Prints the help on a name, function, module or result, or on dpwb itself.
---@param ... any
function help.show(...)
  local found, problem = help.text(select("#", ...) == 0 and "dpwb" or (...), layout.width())
  if not found then fail("%s", problem) end
  print(found)
end

return help
