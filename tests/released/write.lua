-- Writes the checkpoints of this folder, and prints what their results hold as a Lua chunk.
local dpwb = require "dpwb"
local study = require "study"

local function literal(value)
  if value ~= value then return "0/0" end
  if math.type(value) == "float" then return ("%.12g"):format(value) end
  if type(value) ~= "table" and type(value) ~= "userdata" then return ("%q"):format(value) end
  local items = {}
  for i = 1, #value do
    items[i] = literal(value[i])
  end
  for key, item in pairs(#value == 0 and type(value) == "table" and value or {}) do
    table.insert(items, key .. "=" .. literal(item))
  end
  return "{" .. table.concat(items, ",") .. "}"
end

print "return {"
for i, value in ipairs(study.run { checkpoint = "kinds.checkpoint" }) do
  print(literal(study.KINDS[i][3](value)) .. ",")
end
print "}"
study.run_on_frames { checkpoint = "frames.checkpoint" }
dpwb.mixture.grid({ 1, 2, 4, 8, 9 }, { models = "E", groups = 1, checkpoint = "grid.checkpoint" })
