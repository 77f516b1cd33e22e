-- A frame's columns as a value that can be changed in logarithmic time and memory, because the new
-- value shares all else with the old. It keeps no column alive that it has lost.
local column_tree = {}

-- A node has 2 ^ BITS children. A change copies one node of each level.
local BITS = 4
local WIDTH = 1 << BITS

---A list that never changes. Its leaves are `shift` bits below the root.
---@alias dpwb.Trie {root: table, shift: integer}

---@type dpwb.Trie
local EMPTY = { root = {}, shift = 0 }

---@param trie dpwb.Trie
---@param index integer from 1
---@return any
local function get(trie, index)
  local node, at = trie.root, index - 1
  if at >> trie.shift >= WIDTH then return nil end
  for shift = trie.shift, 0, -BITS do
    node = node and node[(at >> shift) % WIDTH + 1]
  end
  return node
end

---@param node table?
---@param shift integer
---@param at integer from 0
---@param value any
---@return table
local function set_below(node, shift, at, value)
  local copy, child = { table.unpack(node or EMPTY.root, 1, WIDTH) }, (at >> shift) % WIDTH + 1
  if shift > 0 then value = set_below(copy[child], shift - BITS, at, value) end
  copy[child] = value
  return copy
end

---@param trie dpwb.Trie
---@param index integer
---@param value any
---@return dpwb.Trie
local function set(trie, index, value)
  local root, shift = trie.root, trie.shift
  while (index - 1) >> shift >= WIDTH do
    root, shift = { root }, shift + BITS
  end
  return { root = set_below(root, shift, index - 1, value), shift = shift }
end

---@param items any[]
---@return dpwb.Trie
local function trie_of(items)
  local shift = 0
  while #items > WIDTH do
    local nodes = {}
    for first = 1, #items, WIDTH do
      table.insert(nodes, { table.unpack(items, first, first + WIDTH - 1) })
    end
    items, shift = nodes, shift + BITS
  end
  return { root = items, shift = shift }
end

---@alias dpwb.NamedColumn {name: string, column: dpwb.Sequence, scaling: table?}

---@class dpwb.ColumnTree
---@field slots dpwb.Trie of named columns in their order, and false where one was dropped
---@field slot_count integer
---@field count integer of columns
---@field places dpwb.Trie each name's slot, by its serial
---@field serials {count: integer, of: table<string, integer>} of the names in all related trees

---@param all dpwb.NamedColumn[]
---@return dpwb.ColumnTree
function column_tree.new(all)
  local serials, places = {}, {}
  for j, own in ipairs(all) do
    serials[own.name], places[j] = j, j
  end
  return {
    slots = trie_of(all),
    slot_count = #all,
    count = #all,
    places = trie_of(places),
    serials = { count = #all, of = serials },
  }
end

---@param tree dpwb.ColumnTree
---@param name any
---@return integer?
local function slot_of(tree, name)
  local serial = tree.serials.of[name]
  return serial and get(tree.places, serial) or nil
end

---Nil if it has no such column, or cannot tell a position as columns were dropped.
---@param tree dpwb.ColumnTree
---@param key any a name or a position
---@return dpwb.NamedColumn?
function column_tree.find(tree, key)
  local is_position = math.type(key) == "integer" and key >= 1 and tree.count == tree.slot_count
  local slot = is_position and key or slot_of(tree, key)
  return slot and get(tree.slots, slot) or nil
end

---@param tree dpwb.ColumnTree
---@return dpwb.ColumnTree
local function copy(tree)
  return {
    slots = tree.slots,
    slot_count = tree.slot_count,
    count = tree.count,
    places = tree.places,
    serials = tree.serials,
  }
end

---With the column in the place of its name, or else last.
---@param tree dpwb.ColumnTree
---@param own dpwb.NamedColumn
---@return dpwb.ColumnTree
function column_tree.with(tree, own)
  local changed, slot, serials = copy(tree), slot_of(tree, own.name), tree.serials
  if not serials.of[own.name] then
    serials.count = serials.count + 1
    serials.of[own.name] = serials.count
  end
  if not slot then
    slot = tree.slot_count + 1
    changed.slot_count, changed.count = slot, tree.count + 1
    changed.places = set(tree.places, serials.of[own.name], slot)
  end
  changed.slots = set(tree.slots, slot, own)
  return changed
end

---@param tree dpwb.ColumnTree
---@param name string
---@return dpwb.ColumnTree
function column_tree.without(tree, name)
  local changed, slot = copy(tree), slot_of(tree, name)
  if not slot then return tree end
  changed.count = tree.count - 1
  changed.slots = set(tree.slots, slot, false)
  changed.places = set(tree.places, tree.serials.of[name], false)
  return changed
end

---@param tree dpwb.ColumnTree
---@return dpwb.NamedColumn[]
function column_tree.list(tree)
  local all = {}
  for slot = 1, tree.slot_count do
    all[#all + 1] = get(tree.slots, slot) or nil
  end
  return all
end

return column_tree
