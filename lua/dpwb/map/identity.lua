-- What the results of a map depend on, beside its items, options and seed. A checkpoint keeps these
-- facts, and gains more of them as items read files.
local files = require "dpwb.native.files"
local intercept = require "dpwb.intercept"
local ledger = require "dpwb.ledger"
local lists = require "dpwb.lists"
local ranks = require "dpwb.ranks"
local serialize = require "dpwb.serialize"
local session = require "dpwb.native.session"

local identity = {}

---@class dpwb.Fact
---@field kind "version"|"arguments"|"file"|"output"|"function"|"variable"
---@field name? string of a file or a variable
---@field value any a checksum, or the version

---Adds the files that any rank has read to the ledger of rank 0.
local function gather_reads()
  local paths = lists.pluck(ledger.inputs(), "path")
  for _, theirs in ipairs(ranks.all("opening a checkpoint", paths)) do
    for _, path in ipairs(theirs) do
      ledger.reading_unless_known(path)
    end
  end
end

---The files read since a position in the ledger.
---@param position? integer
---@return dpwb.Fact[]
function identity.files_since(position)
  local facts = {}
  for i, file in ipairs(ledger.inputs(position)) do
    facts[i] = { kind = "file", name = file.path, value = ledger.checksum(file) }
  end
  return facts
end

---The facts of this run so far, in the order in which to blame them. Only rank 0 gets any.
---@param outside dpwb.Closure
---@return dpwb.Fact[]
function identity.of_run(outside)
  intercept.catch_up()
  if ranks.is_together() then gather_reads() end
  if ranks.place() > 0 then return {} end
  local facts = identity.files_since()
  table.insert(facts, 1, { kind = "version", value = session.version })
  local arguments = { table.unpack(rawget(_G, "arg") or {}) }
  table.insert(facts, { kind = "arguments", value = serialize.checksum(arguments) })
  table.insert(facts, { kind = "function", value = outside.code })
  for name, checksum in pairs(outside.variables) do
    table.insert(facts, { kind = "variable", name = name, value = checksum })
  end
  for _, file in pairs(ledger.changed) do
    table.insert(facts, { kind = "output", name = file.path })
  end
  return facts
end

---Each fact's value under its kind and name. A file is also found by its contents alone, so that it
---may be reached by another path, as from another folder.
---@param facts dpwb.Fact[]
---@return fun(kind: string, name: string?, value: any): any the value that the facts give it
local function index(facts)
  local values, contents = {}, {}
  for _, fact in ipairs(facts) do
    values[fact.kind .. " " .. (fact.name or "")] = fact.value or true
    if fact.kind == "file" and fact.value then contents[fact.value] = fact.value end
  end
  return function(kind, name, value)
    return values[kind .. " " .. (name or "")] or contents[value]
  end
end

local ORIGINS = {
  version = "dpwb %s",
  arguments = "a run with other arguments",
  file = "other contents of %s",
  ["function"] = "another function",
  variable = "another value of the variable %s",
}

---The checksum of a file that an item has read. It joins the ledger, as the results depend on it.
---@param path string
---@return string?
local function current_checksum(path)
  ledger.reading_unless_known(path)
  return files.checksum(path)
end

---What a checkpoint's facts are from, if that is not this run.
---@param stored dpwb.Fact[]
---@param current dpwb.Fact[]
---@return string?
function identity.difference(stored, current)
  local value_then, value_now = index(stored), index(current)
  for _, fact in ipairs(stored) do
    local value = value_now(fact.kind, fact.name, fact.value)
    if not value and fact.kind == "file" then value = current_checksum(fact.name) end
    if fact.kind ~= "output" and value ~= fact.value then
      return ORIGINS[fact.kind]:format(fact.name or fact.value)
    end
  end
  for _, fact in ipairs(current) do
    local is_known = fact.kind == "output" or value_then(fact.kind, fact.name, fact.value)
    -- A file that the script made then, and finds now, follows from the other facts.
    if not (is_known or fact.kind == "file" and value_then("output", fact.name)) then
      return "a run without " .. (fact.kind == "variable" and "the variable " or "") .. fact.name
    end
  end
  return nil
end

return identity
