-- The help topics. Each public function and result type describes itself here, beside its code.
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
end

return topics
