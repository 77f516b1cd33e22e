-- Meetings of the ranks of an MPI run, which all must hold in the same order. Without a launcher,
-- and in an item of dpwb.map, a process is alone and meets nobody.
local native = require "dpwb.native.ranks"
local serialize = require "dpwb.serialize"
local session = require "dpwb.native.session"

local ranks = { place = native.place }

---@return boolean
function ranks.is_together()
  return select(2, native.place()) > 1
end

---The name with the line of the script, by which ranks tell that they have come to the same place.
---@param name string
---@return string
function ranks.meeting(name)
  for level = 2, math.huge do
    local frame = debug.getinfo(level, "Sl")
    if not frame then break end
    if frame.currentline > 0 and not frame.source:find(session.own_source) then
      return ("%s (%s:%d)"):format(name, frame.short_src:match "[^/]*$", frame.currentline)
    end
  end
  return name
end

local REJOIN = setmetatable({}, {
  __close = function()
    native.set_alone(false)
  end,
})

---Leaves the other ranks until the result is closed.
---@return table?
function ranks.alone()
  if not ranks.is_together() then return nil end
  native.set_alone(true)
  return REJOIN
end

---Ends the run unless all ranks are here with an equal value.
---@param name string
---@param value? any
function ranks.agree(name, value)
  if not ranks.is_together() then return end
  native.gather("", ranks.meeting(name), serialize.checksum(value))
  native.broadcast ""
end

---The values of all ranks, in their order.
---@generic T
---@param name string
---@param value T
---@return T[]
function ranks.all(name, value)
  local bytes, position, values = native.gather(serialize.pack(value), ranks.meeting(name)), 1, {}
  bytes = native.broadcast(bytes)
  for rank = 1, select(2, native.place()) do
    values[rank], position = serialize.unpack(bytes, nil, position)
  end
  return values
end

---@param action function
---@param ... any
---@return table outcome what pcall returns
local function attempt_alone(action, ...)
  local _ <close> = ranks.alone()
  return table.pack(pcall(action, ...))
end

---@param outcome table
---@return any ...
local function conclude(outcome)
  if not outcome[1] then error(outcome[2], 0) end
  return table.unpack(outcome, 2, outcome.n)
end

---Calls a function on rank 0, once all ranks are here. All get its results, or raise its error.
---@param name string
---@param action function
---@param ... any
---@return any ...
function ranks.once(name, action, ...)
  if not ranks.is_together() then return action(...) end
  native.gather("", ranks.meeting(name))
  local bytes = native.place() == 0 and serialize.pack(attempt_alone(action, ...)) or ""
  return conclude((serialize.unpack(native.broadcast(bytes))))
end

---Calls a function on each rank, and lists its first results. All raise the first error of any.
---@param name string
---@param action function
---@param ... any
---@return any[]
function ranks.each(name, action, ...)
  local results = ranks.all(name, attempt_alone(action, ...))
  for rank, outcome in ipairs(results) do
    results[rank] = conclude(outcome)
  end
  return results
end

return ranks
