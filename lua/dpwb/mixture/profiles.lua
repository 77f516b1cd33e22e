-- A fit's parameters as a table: a line for each column, or each level of one, and the groups across.
local lists = require "dpwb.lists"
local parameters = require "dpwb.mixture.parameters"
local powers = require "dpwb.mixture.powers"
local text = require "dpwb.text"

local profiles = {}

-- Beyond this a table is for scrolling, not reading, and fit.components serves better.
local MOST_COLUMNS, MOST_LINES = 40, 80

local DIGITS, PROBABILITY_DECIMALS = 4, 3

---@alias dpwb.ProfileLine {column: string, label: string, show: fun(own: dpwb.Component): string}

---Half the distance, in the data's units, between the points one deviation to either side.
---@param center number
---@param deviation number
---@param curve dpwb.Curve?
---@return number
local function spread(center, deviation, curve)
  if not curve then return deviation end
  return (powers.moved(center, deviation, curve) - powers.moved(center, -deviation, curve)) / 2
end

---@param name string
---@param j integer
---@param curve dpwb.Curve?
---@return dpwb.ProfileLine
local function number_line(name, j, curve)
  local function show(own)
    local variance = own.noise and parameters.covariance_at(own.noise, own.loadings, j, j)
      or own.covariance[j][j]
    return ("%s (%s)"):format(
      text.number(own.mean[j], DIGITS),
      text.number(spread(own.mean[j], math.sqrt(variance), curve), DIGITS - 2)
    )
  end
  return { column = name, label = name, show = show }
end

---@param lines dpwb.ProfileLine[]
---@param other dpwb.OtherColumn
local function add_level_lines(lines, other)
  local key = other.kind == "heaps" and "heaps" or "probabilities"
  for _, level in ipairs(other.levels) do
    local function show(own)
      return ("%." .. PROBABILITY_DECIMALS .. "f"):format(own[key][other.name][level])
    end
    local label = ("%s = %s"):format(other.name, text.value(level))
    table.insert(lines, { column = other.name, label = label, show = show })
  end
end

---@param state dpwb.FitState
---@return dpwb.ProfileLine[]
---@return string heading
local function list_lines(state)
  local other_of, lines, parts = {}, {}, {}
  for _, other in ipairs(state.others) do
    other_of[other.name] = other
  end
  local curves = powers.curves(state)
  local moments = state.mixture.tails > 0 and "means (scales)" or "means (standard deviations)"
  for j, name in ipairs(state.order) do
    local other = other_of[name]
    if not other or other.kind ~= "categorical" then
      table.insert(lines, number_line(name, j, curves and curves[j]))
      table.insert(
        parts,
        curves and not (other and other.kind == "counts") and "medians (spreads)" or moments
      )
    end
    if other and other.levels then
      add_level_lines(lines, other)
      table.insert(parts, "probabilities")
    end
  end
  return lines, "The groups' " .. table.concat(lists.sorted(lists.distinct(parts)), " and ")
end

---The table with its heading; nothing for a fit of many columns.
---@param fit dpwb.Fit
---@return string?
function profiles.table(fit)
  if #fit._state.order > MOST_COLUMNS then return nil end
  local lines, heading = list_lines(fit._state)
  local shown, ending = { { name = "", values = {} } }, ""
  for i, line in ipairs(lines) do
    shown[1].values[i] = line.label
  end
  for g, own in ipairs(fit.components) do
    local values = {}
    for i, line in ipairs(lines) do
      local is_heap = line.label ~= line.column and own.heaps and own.heaps[line.column]
      local is_guess = not is_heap and lists.position(own.unmeasured or {}, line.column)
      values[i] = not is_guess and line.show(own)
      if is_guess then
        ending = "\nNA: no row of the group has this cell, so it does not count for the group."
      end
    end
    shown[g + 1] = { name = tostring(own.name or g), values = values, align = "right" }
  end
  return heading .. "\n" .. text.table(shown, { keys = 1, rows = MOST_LINES }) .. ending
end

return profiles
