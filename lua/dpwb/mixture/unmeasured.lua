-- The columns that a component never had: no row with its label has a cell there.
local coding = require "dpwb.mixture.coding"
local input = require "dpwb.data.input"
local native = require "dpwb.native.prediction"

local unmeasured = {}

---@param state dpwb.FitState
---@return integer[][]|false
local function find(state)
  local data = state.data
  if not (data and input.has_gaps(data)) then return false end
  local found = native.assign(data, state.mixture, { cell_counts = true, sizes = true })
  local lists, is_any = {}, false
  for g = 1, state.cell.groups do
    lists[g] = {}
    for j, count in ipairs(found.cell_counts[g]) do
      local other = state.others[j - #state.columns]
      local is_event = other and other.kind == "heaps" -- whose number stands for the column
      if count == 0 and not is_event and found.sizes[g] > 0 then table.insert(lists[g], j) end
    end
    is_any = is_any or #lists[g] > 0
  end
  return is_any and lists
end

---For each component, the positions of those columns; nil if there are none. It is found once.
---@param state dpwb.FitState
---@return integer[][]?
function unmeasured.of(state)
  if state.unmeasured == nil then state.unmeasured = find(state) end
  return state.unmeasured or nil
end

---Gives each component that has such columns their names.
---@param components dpwb.Component[]
---@param state dpwb.FitState
function unmeasured.name(components, state)
  local names = coding.names(state.columns, state.others)
  for g, positions in ipairs(unmeasured.of(state) or {}) do
    for k, j in ipairs(positions) do
      components[g].unmeasured = components[g].unmeasured or {}
      components[g].unmeasured[k] = names[j]
    end
  end
end

return unmeasured
