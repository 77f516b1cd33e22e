-- What sets each group apart, and how columns that were left out line up with the groups. It goes by
-- ranks and shares, which no skew, heap or wild cell can bend.
local column = require "dpwb.native.column"
local column_names = require "dpwb.data.column_names"
local columns = require "dpwb.data.columns"
local lists = require "dpwb.lists"
local native = require "dpwb.native.rows"
local sampling = require "dpwb.data.sampling"

local traits = {}

-- So many rows of a group give its medians and shares to about a hundredth.
local MOST_GROUP_ROWS = 3000

---Rows that stand for each group, however rare.
---@class dpwb.Members
---@field rows integer[] rising
---@field groups integer[]
---@field weights number[]
---@field count integer of the groups

---One way in which a group differs from the other rows.
---@class dpwb.Trait
---@field column string
---@field strength number from -1 to 1
---@field median? number
---@field level? dpwb.Label
---@field share? number of the group's rows that have the level

---@param labels dpwb.Sequence
---@param weights dpwb.Sequence?
---@param sizes number[]
---@param count integer of the groups
---@return dpwb.Members
function traits.members(labels, weights, sizes, count)
  local members, due = { rows = {}, groups = {}, weights = {}, count = count }, {}
  for row, group in ipairs(labels) do
    local weight = weights and weights[row] or 1
    if math.type(group) and weight > 0 then
      due[group] = (due[group] or 0) + weight
      if #labels <= sampling.MOST_ROWS or due[group] >= sizes[group] / MOST_GROUP_ROWS then
        table.insert(members.rows, row)
        table.insert(members.groups, group)
        table.insert(members.weights, due[group])
        due[group] = 0
      end
    end
  end
  return members
end

---For each distinct value in rising order, its weight in each group and its total.
---@param values dpwb.Sequence
---@param members dpwb.Members
---@return {value: dpwb.Label, total: number, [integer]: number}[]
---@return number[] sizes of the groups, without their missing cells
---@return number total
local function cross_table(values, members)
  local lines, sizes, total = {}, lists.filled(members.count, 0), 0
  local order = native.order({ native.sort_key(values) }, #values, {})
  for k = 1, #values - column.missing(values) do
    local row = order[k]
    local value, group, weight = values[row], members.groups[row], members.weights[row]
    if k == 1 or lines[#lines].value ~= value then
      table.insert(lines, { value = value, total = 0 })
    end
    local line = lines[#lines]
    line[group], line.total = (line[group] or 0) + weight, line.total + weight
    sizes[group], total = sizes[group] + weight, total + weight
  end
  return lines, sizes, total
end

---The strength is Somers' D: the chance that a member is above another row, less that it is below.
---@param name string
---@param values dpwb.Sequence
---@param members dpwb.Members
---@return dpwb.Trait[] one for each group
local function of_numbers(name, values, members)
  local lines, sizes, total = cross_table(values, members)
  local found, own_below, below = {}, lists.filled(members.count, 0), 0
  for g = 1, members.count do
    found[g] = { column = name, strength = 0 }
  end
  for _, line in ipairs(lines) do
    for g, trait in ipairs(found) do
      if line[g] and sizes[g] < total then
        local lead = 2 * below + line.total - total
        trait.strength = trait.strength + line[g] * lead / (sizes[g] * (total - sizes[g]))
      end
      own_below[g] = own_below[g] + (line[g] or 0)
      if line[g] and not trait.median and 2 * own_below[g] >= sizes[g] then
        trait.median = line.value
      end
    end
    below = below + line.total
  end
  return found
end

---The strength is a level's share of the group less its share of the other rows, at its greatest.
---@param name string
---@param values dpwb.Sequence
---@param members dpwb.Members
---@return dpwb.Trait[]
local function of_categories(name, values, members)
  local lines, sizes, total = cross_table(values, members)
  local found = {}
  for g, size in ipairs(sizes) do
    found[g] = { column = name, strength = 0 }
    for _, line in ipairs(size > 0 and lines or {}) do
      local own = line[g] or 0
      local strength = own / size - (size < total and (line.total - own) / (total - size) or 0)
      if not found[g].level or strength > found[g].strength then
        found[g] = { column = name, strength = strength, level = line.value, share = own / size }
      end
    end
  end
  return found
end

---For each group, a trait for each column, the strongest first.
---@param frame dpwb.Frame
---@param others dpwb.OtherColumn[]
---@param members dpwb.Members
---@return dpwb.Trait[][]
function traits.of(frame, others, members)
  local taken, is_categorical, found = sampling.take(frame, members.rows), {}, {}
  for _, other in ipairs(others) do
    is_categorical[other.name] = other.kind == "categorical"
  end
  for j, name in ipairs(taken._names) do
    local describe = is_categorical[name] and of_categories or of_numbers
    for g, trait in ipairs(describe(name, taken._columns[j], members)) do
      found[g] = lists.extend(found[g] or {}, { trait })
    end
  end
  for _, own in ipairs(found) do
    table.sort(own, function(a, b)
      if math.abs(a.strength) ~= math.abs(b.strength) then
        return math.abs(a.strength) > math.abs(b.strength)
      end
      return taken._positions[a.column] < taken._positions[b.column]
    end)
  end
  return found
end

---How a column that was left out lines up with the groups.
---@class dpwb.Alignment
---@field column string
---@field strength number Cramér's V, less what chance gives
---@field levels (dpwb.Label|false)[] the commonest in each group
---@field shares number[] of the group that has it

---@param name string
---@param values dpwb.Sequence
---@param members dpwb.Members
---@return dpwb.Alignment
local function alignment(name, values, members)
  local lines, sizes, total = cross_table(values, members)
  local found, sum = { column = name, levels = {}, shares = lists.filled(members.count, 0) }, 0
  for g, size in ipairs(sizes) do
    found.levels[g] = false
    for _, line in ipairs(size > 0 and lines or {}) do
      local own = line[g] or 0
      sum = sum + own * own / (size * line.total)
      if own / size > found.shares[g] then
        found.levels[g], found.shares[g] = line.value, own / size
      end
    end
  end
  local chance = (#lines - 1) * (#sizes - 1) / math.max(math.min(total, #values) - 1, 1)
  local most = math.min(#lines, #sizes) - 1 - chance
  found.strength = most > 0 and math.sqrt(math.min(math.max(sum - 1 - chance, 0) / most, 1)) or 0
  return found
end

---@param frame dpwb.Frame of text or class codes
---@param members dpwb.Members
---@return dpwb.Alignment[]
function traits.alignments(frame, members)
  local taken, found = sampling.take(frame, members.rows), {}
  for j, name in ipairs(taken._names) do
    found[j] = alignment(name, taken._columns[j], members)
  end
  return found
end

---@param frame dpwb.Frame
---@param left_out dpwb.LeftOut[]
---@return dpwb.Sequence? the first text column that was left out, which is likely to name the rows
function traits.row_names(frame, left_out)
  for _, gone in ipairs(left_out) do
    local values = frame._positions[gone.name] and frame:column(gone.name)
    if values and (columns.is_text(values) or column_names.says_identifier(gone.name)) then
      return values
    end
  end
end

return traits
