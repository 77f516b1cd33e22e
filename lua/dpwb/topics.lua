-- The help topics. Each public function and result type describes itself here, beside its code.
local fail = require "dpwb.fail"
local types = require "dpwb.serialize.types"

local topics = {}

---@class dpwb.Topic
---@field name string as users write it: "mixture.fit", "frame:select", or "fit" for a result type
---@field call? string the arguments, as in "(x, options)"; a module or result type has none
---@field summary string one sentence
---@field details? string
---@field options? dpwb.Schema
---@field returns? string
---@field fields? {[1]: string, [2]: string}[] of a result type: each name with its meaning
---@field example? string a script that runs as it stands, given the local `dpwb`

---@type dpwb.Topic[]
topics.all = {}

---The topic of each function, module, and metatable of a result type.
---@type table<function|table, dpwb.Topic>
topics.of = {}

---@param subject function|table
---@param topic dpwb.Topic
function topics.describe(subject, topic)
  table.insert(topics.all, topic)
  topics.of[subject] = topic
  if type(subject) == "table" then types.register(subject, topic.name) end
end

---Describes a method such as "fit:save", and makes it say so when it is called with a dot.
---@param class table the metatable that holds the method
---@param topic dpwb.Topic
function topics.describe_method(class, topic)
  local name = topic.name:match ":(.+)"
  local method = class[name]
  class[name] = function(self, ...)
    if getmetatable(self) ~= class then
      fail("call it with a colon, as in %s%s", topic.name, topic.call)
    end
    return method(self, ...)
  end
  topics.describe(class[name], topic)
end

return topics
