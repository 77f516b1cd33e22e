-- frame:standardize
local input = require "dpwb.data.input"
local native = require "dpwb.native.column"
local schema = require "dpwb.schema"

---@class dpwb.Frame
local Frame = require "dpwb.data.object"

local OPTIONS = schema.new {
  {
    "like",
    Frame.kind,
    "The frame whose centres and scales to use, by column name. If it is itself standardized, "
      .. "those that it was standardized with.",
  },
}

---@param frame dpwb.Frame
---@param names string[]
---@param known table<string, {center: number, scale: number}>
---@return table<string, {center: number, scale: number}>
local function find_scalings(frame, names, known)
  local scalings, unknown = {}, {}
  for _, name in ipairs(names) do
    scalings[name] = known[name]
    if not known[name] then table.insert(unknown, name) end
  end
  if #unknown == 0 then return scalings end
  local data = input.matching(frame, unknown)
  input.standardize(data)
  for j, name in ipairs(unknown) do
    scalings[name] = { center = data.center[j], scale = data.scale[j] }
  end
  return scalings
end

---@param options? dpwb.FrameStandardizeOptions
---@return dpwb.Frame
function Frame:standardize(options)
  local like = OPTIONS:check(options).like
  local scalings = find_scalings(like or self, self:numeric()._names, like and like._scalings or {})
  local values = {}
  for j, name in ipairs(self._names) do
    local column, scaling = self._columns[j], scalings[name]
    values[j] = scaling and native.standardized(column, scaling.center, scaling.scale) or column
  end
  local standardized = Frame.new(self._names, values, #self)
  standardized._scalings = scalings
  return standardized
end

Frame._publish("standardize", {
  call = "(options)",
  summary = "The number columns as z-scores, with divisor n - 1; text columns stay as they are.",
  options = OPTIONS,
  returns = "a frame",
  example = [[
local wine = dpwb.data.example "wine"
print(wine:take { 1, 2 }:standardize { like = wine })]],
})
