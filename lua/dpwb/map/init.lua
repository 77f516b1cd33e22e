-- dpwb.map
local checkpoint = require "dpwb.checkpoint"
local fail = require "dpwb.fail"
local progress = require "dpwb.progress"
local ranks = require "dpwb.ranks"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local topics = require "dpwb.topics"

local OPTIONS = schema.new {
  {
    "only",
    schema.list(schema.integer { least = 1 }),
    "Runs just the items at these positions, each with the stream that it has in a full run. The "
      .. "results are then theirs alone, in this order.",
  },
  {
    "on_error",
    schema.either(schema.choice { "stop", "record" }, schema.callback),
    'What an error in an item does. "stop" raises it, naming the item. "record" makes '
      .. "{index, error} the item's result. A function of (message, item, index) returns the result.",
    default = "stop",
  },
  checkpoint.option,
  {
    "trust_checkpoint",
    schema.boolean,
    "Takes the checkpoint's finished items although the script, what it reads, or dpwb has changed. "
      .. "The items and the seed must still be the same.",
  },
  schema.seed,
}

local LIST = schema.kind("a sequence or a frame", "dpwb.Sequence|dpwb.Frame", function(value)
  return schema.is_sequence(value) or schema.type_name(value) == "dpwb.Frame"
end)

---@class dpwb.Map
---@field list any
---@field plain_items any[] the list if it is a plain one, or else empty
---@field action fun(item: any, index: integer): any
---@field options table
---@field count integer of the items to run
---@field run_item fun(job: dpwb.Map, task: integer): string, any

---@param message any
---@param _ any
---@param index integer
---@return {index: integer, error: any}
local function record_error(message, _, index)
  return { index = index, error = message }
end

---Runs an item with its own stream. What it does to the seed or the threads ends with it.
---@param job dpwb.Map
---@param task integer its place among the items to run
---@return "ok"|"handled"|"failed"
---@return any result or error
local function run_item(job, task)
  local options = job.options
  local index, on_error = options.only and options.only[task] or task, options.on_error
  local _ <close> = session.branch(index, options.seed)
  local item = job.list[index]
  local ok, result = pcall(job.action, item, index)
  if ok then return "ok", result end
  if session.interrupted() then error(result, 0) end
  if on_error ~= "stop" then
    ok, result = pcall(on_error == "record" and record_error or on_error, result, item, index)
    if ok then return "handled", result end
  end
  return "failed", type(result) == "string" and ("%s (in item %d)"):format(result, index) or result
end

---@param job dpwb.Map
---@return any[]
local function run_here(job)
  local results = {}
  local bar <close> = progress("items", job.count)
  for task = 1, job.count do
    local outcome, result = run_item(job, task)
    if outcome == "failed" then error(result, 0) end
    results[task] = result
    bar:step()
  end
  return results
end

---@param list dpwb.Sequence|dpwb.Frame
---@param action fun(item: any, index: integer): any
---@param options? dpwb.MapOptions
---@return any[]
local function map(list, action, options)
  local job = {
    list = schema.check("the list", LIST, list),
    action = schema.check("the function", schema.callback, action),
    options = OPTIONS:check(options),
    run_item = run_item,
  }
  job.plain_items = getmetatable(job.list) and {} or job.list
  job.count = #(job.options.only or list)
  for _, index in ipairs(job.options.only or {}) do
    if index > #list then fail("`only` asks for item %d, but there are %d", index, #list) end
  end
  if not (job.options.checkpoint or ranks.is_together()) then return run_here(job) end
  return require "dpwb.map.scheduled"(job)
end

topics.describe(map, {
  name = "map",
  call = "(list, action, options)",
  summary = "Calls action(item, index) for each item of a list, as for the replicates of a study.",
  details = "Whatever makes data inside an item, math.random included, draws from the item's own "
    .. "stream, which depends on the seed and the item's position alone. So two maps share their "
    .. "draws unless they have different seeds. Under MPI the items are spread over the ranks: "
    .. "return what you need, as plain values, frames or fits, and change no outer variable.",
  options = OPTIONS,
  returns = "The results, in the order of the items.",
  example = [[
local means = dpwb.map({ 10, 100, 1000 }, function(size)
  local sum = 0
  for _ = 1, size do
    sum = sum + math.random()
  end
  return sum / size
end)
print(table.concat(means, " "))]],
})

return map
