-- Every help topic, arranged for look-up. Requiring this loads all of dpwb.
local dpwb = require "dpwb"
local inspect = require "dpwb.inspect"
local session = require "dpwb.native.session"
local topics = require "dpwb.topics"

local catalog = {}

-- These describe nothing, and only the program or the library can load them.
local HOST_MODULES =
  { cli = true, help = true, interpreter = true, library = true, record = true, repl = true }

---The names of the members of `dpwb` that load when first used.
---@type string[]
catalog.parts = getmetatable(dpwb).parts

for _, path in ipairs(session.embedded_paths()) do
  local stem = path:gsub("/init%.lua$", ".lua"):match "^lua/dpwb/(.*)%.lua$"
  if stem and not HOST_MODULES[stem:match "^[^/]*"] then require("dpwb." .. stem:gsub("/", ".")) end
end

---@type table<string, dpwb.Topic>
local by_name = {}

---@type string[]
catalog.names = {}
for i, topic in ipairs(topics.all) do
  catalog.names[i], by_name[topic.name] = topic.name, topic
end

---The root and its modules in the order of `parts`, and then the result types by name.
---@type dpwb.Topic[]
catalog.sections = { by_name.dpwb }
local is_module = { dpwb = true }
for _, name in ipairs(catalog.parts) do
  is_module[name] = by_name[name] and not by_name[name].call
  if is_module[name] then table.insert(catalog.sections, by_name[name]) end
end
table.sort(catalog.names)
for _, name in ipairs(catalog.names) do
  if not (by_name[name].call or is_module[name]) then
    table.insert(catalog.sections, by_name[name])
  end
end

---@param topic dpwb.Topic
---@return boolean
function catalog.is_type(topic)
  return not (topic.call or is_module[topic.name])
end

---The topic as it is typed: "dpwb.mixture.fit(x, options)", "frame:names()" or "frame".
---@param topic dpwb.Topic
---@return string
function catalog.title(topic)
  local is_bare = topic.name == "dpwb" or topic.name:find ":" or catalog.is_type(topic)
  return (is_bare and "" or "dpwb.") .. topic.name .. (topic.call or "")
end

---The functions of a module, or the methods of a result type.
---@param section dpwb.Topic
---@return dpwb.Topic[]
function catalog.members(section)
  local members = {}
  for _, name in ipairs(section.call and {} or catalog.names) do
    local owner = name:match "^(.*)[.:]" or "dpwb"
    if by_name[name].call and owner == section.name then table.insert(members, by_name[name]) end
  end
  return members
end

---@param test fun(topic: dpwb.Topic): any
---@return dpwb.Topic[]
local function select_topics(test)
  local found = {}
  for _, name in ipairs(catalog.names) do
    if test(by_name[name]) then table.insert(found, by_name[name]) end
  end
  return found
end

---The topic of this name, then those whose names end in it: "fit", "grid:fit" and "mixture.fit".
---@param name string
---@return dpwb.Topic[]
function catalog.named(name)
  name = name:gsub("^dpwb%.", ""):gsub("%(.*", ""):gsub(":", "."):lower()
  local found = select_topics(function(topic)
    return topic.name ~= name and ("." .. topic.name:gsub(":", ".")):sub(-#name - 1) == "." .. name
  end)
  if by_name[name] then table.insert(found, 1, by_name[name]) end
  return found
end

---The topics that have an option or field of this name, or the word in their description.
---@param word string
---@return dpwb.Topic[]
function catalog.mentioning(word)
  return select_topics(function(topic)
    if topic.options and topic.options.by_name[word] then return true end
    local text = { topic.name, topic.summary, topic.details }
    for _, field in ipairs(topic.fields or {}) do
      table.insert(text, field[1])
    end
    return table.concat(text, " "):lower():find(word:lower(), 1, true)
  end)
end

---What an option is for, what it takes, and its default.
---@param option dpwb.Option
---@return string
function catalog.option_text(option)
  local expects = option[2].expects
  local text = ("%s Takes %s"):format(option[3], expects)
  if option.required then return text .. "; required." end
  if option.default == nil then return text .. "." end
  return ("%s; by default %s."):format(text, inspect.line(option.default))
end

return catalog
