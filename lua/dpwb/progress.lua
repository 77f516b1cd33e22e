-- Progress of long loops in Lua. The host draws it.
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local topics = require "dpwb.topics"

---@class dpwb.Progress
---@field label string
---@field total number
---@field done number
local Progress = { __name = "dpwb.Progress" }
Progress.__index = Progress

-- Only the outermost of nested loops is shown.
local open = setmetatable({}, { __mode = "v" })

---@param label string
---@param total number
---@return dpwb.Progress
local function progress(label, total)
  local self = setmetatable({
    label = schema.check("the label", schema.string, label),
    total = schema.check("the total", schema.number { least = 0 }, total),
    done = 0,
  }, Progress)
  open.outermost = open.outermost or self
  self:step(0)
  return self
end

topics.describe(progress, {
  name = "progress",
  call = "(label, total)",
  summary = "Shows the progress of a long loop, with the time left, on a terminal.",
  details = "Short work shows nothing, and of nested loops only the outermost shows. "
    .. "Declare it <close>, so that it also ends when the loop is left early.",
  returns = "A bar, whose step(count) adds 1, or the count, to the steps done.",
  example = [[
local bar <close> = dpwb.progress("replicates", 20)
for _ = 1, 20 do
  bar:step()
end]],
})

---@param count? number
function Progress:step(count)
  self.done = self.done + (count or 1)
  if open.outermost ~= self then return end
  local is_over = self.done >= self.total
  session.progress(self.label, is_over and 1 or self.done / self.total)
  if is_over then open.outermost = nil end
end

function Progress:__close()
  self:step(math.huge)
end

---@return string
function Progress:__tostring()
  return ("%s: %g of %g"):format(self.label, math.min(self.done, self.total), self.total)
end

return progress
