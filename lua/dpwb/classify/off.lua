-- Which columns or bands make a row atypical: those without which it lies much nearer its class.
local guards = require "dpwb.classify.guard"
local indicators = require "dpwb.classify.indicators"
local lists = require "dpwb.lists"
local sequence = require "dpwb.native.sequence"
local studies = require "dpwb.classify.study"

local off = {}

---Neighbouring columns that are left out together.
---@alias dpwb.Band {first: integer, last: integer}

local SPECTRAL_BANDS, MOST_BANDS = 25, 100
-- A band is named if it explains at least this share of what the worst explains.
local MOST_NAMED, LEAST_SHARE = 3, 0.5

---For each column of the view, the name of the user's column that it stands for.
---@param names string[]
---@param categories dpwb.Categories
---@return string[]
local function sources(names, categories)
  local source_of, found = {}, {}
  for _, category in ipairs(categories) do
    for _, level in ipairs(category.levels) do
      source_of[indicators.name(category.column, level)] = category.column
    end
  end
  for j, name in ipairs(names) do
    found[j] = source_of[name] or name
  end
  return found
end

---@param names string[]
---@param most integer
---@return dpwb.Band[]
local function make_bands(names, most)
  local width, bands = (#names - 1) // most + 1, {}
  for j, name in ipairs(names) do
    local band = bands[#bands]
    if band and (j - band.first < width or name == names[j - 1]) then
      band.last = j
    else
      table.insert(bands, { first = j, last = j })
    end
  end
  return bands
end

---@param data dpwb.Data
---@param band dpwb.Band
---@return dpwb.Data
local function without(data, band)
  local columns = lists.copy(data.columns)
  local blank = sequence.numbers(lists.filled(data.rows, 0 / 0))
  for j = band.first, band.last do
    columns[j] = blank
  end
  return { names = data.names, columns = columns, rows = data.rows }
end

---The positions of the largest drops, the largest first.
---@param drops number[]
---@return integer[]
local function worst(drops)
  local order = lists.sort_falling(lists.up_to(#drops), drops)
  local chosen = {}
  for k = 1, math.min(MOST_NAMED, #order) do
    if k == 1 or drops[order[k]] >= LEAST_SHARE * drops[order[1]] then chosen[k] = order[k] end
  end
  return chosen
end

---@param chosen integer[]
---@param bands dpwb.Band[]
---@param names string[]
---@param joins boolean whether near bands become one, as a peak shows in a derivative by its flanks
---@return string
local function in_words(chosen, bands, names, joins)
  local is_left, words = {}, {}
  for _, b in ipairs(chosen) do
    is_left[b] = true
  end
  for _, b in ipairs(chosen) do
    local low, high = b, b
    while joins and (is_left[low - 1] or is_left[low - 2]) do
      low = low - 1
    end
    while joins and (is_left[high + 1] or is_left[high + 2]) do
      high = high + 1
    end
    local first, last = names[bands[low].first], names[bands[high].last]
    table.insert(words, first == last and first or first .. ".." .. last)
  end
  return table.concat(lists.distinct(words), ", ")
end

---docs/methods.md: The guard of a classifier.
---@param guard dpwb.Guard
---@param categories dpwb.Categories
---@param data dpwb.Data
---@param classes dpwb.Sequence codes
---@param rows integer[] to explain
---@return string[] one text for each of them
function off.explain(guard, categories, data, classes, rows)
  if not rows[1] then return {} end
  local prepared = guards.prepare(guard, studies.take(data, rows))
  local own = studies.pick(classes, rows)
  local names = sources(prepared.names, categories)
  local bands = make_bands(names, guard.is_spectral and SPECTRAL_BANDS or MOST_BANDS)
  local whole = guards.measure(guard, prepared, own).distances
  local rests = {}
  for b, band in ipairs(bands) do
    rests[b] = guards.measure(guard, without(prepared, band), own).distances
  end
  local texts = {}
  for i, distance in ipairs(whole) do
    local drops = {}
    for b, rest in ipairs(rests) do
      local drop = distance - rest[i]
      drops[b] = drop == drop and drop or 0
    end
    texts[i] = in_words(worst(drops), bands, names, guard.is_spectral)
  end
  return texts
end

return off
