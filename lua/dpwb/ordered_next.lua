-- A `next` whose order is the same in every run: key 1, and then the keys in the order in which it
-- met them, each batch sorted by `pairs`. To sort anew at each call would make a test for an empty
-- table, or the draining of a set, take O(n) a step.
local raw_next = next

---@class dpwb.KeyOrder
---@field keys any[] from `first` to `last`; some may have left the table
---@field positions table<any, integer>
---@field first integer
---@field last integer

---@type table<table, dpwb.KeyOrder>
local orders = setmetatable({}, { __mode = "k" })

---@param order dpwb.KeyOrder
---@param map table
local function add_new_keys(order, map)
  local new = {}
  for key in raw_next, map do
    if key ~= 1 and not order.positions[key] then new[key] = true end
  end
  for key in pairs(new) do
    order.last = order.last + 1
    order.keys[order.last], order.positions[key] = key, order.last
  end
end

---The first entry after a position. Keys at the front that have left the table are forgotten.
---@param order dpwb.KeyOrder
---@param map table
---@param position integer
---@return any key
---@return any value
local function entry_after(order, map, position)
  while true do
    position = math.max(position + 1, order.first)
    if position > order.last then add_new_keys(order, map) end
    local key = order.keys[position]
    if key == nil then return nil end
    local value = rawget(map, key)
    if value ~= nil then return key, value end
    if position == order.first then
      order.keys[position], order.positions[key], order.first = nil, nil, position + 1
    end
  end
end

---@param map table
---@param key? any
---@return any key
---@return any value
local function ordered_next(map, key)
  if type(map) ~= "table" then
    error(("bad argument #1 to 'next' (table expected, got %s)"):format(type(map)), 2)
  end
  if key == nil and rawget(map, 1) ~= nil then return 1, rawget(map, 1) end
  if not orders[map] and raw_next(map) == nil then return nil end
  local order = orders[map] or { keys = {}, positions = {}, first = 1, last = 0 }
  orders[map] = order
  if not order.positions[key] and rawget(map, key) ~= nil then add_new_keys(order, map) end
  return entry_after(order, map, order.positions[key] or 0)
end

return ordered_next
