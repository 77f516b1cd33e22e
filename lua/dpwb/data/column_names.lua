-- What the whole name of a column says that it holds. One word among others says nothing: "Visits
-- per year" and "Red Label" are measured.
local column_names = {}

---@param words string
---@return table<string, boolean>
local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

-- What a row stands for, or came with. Alone or before "number", each names an identifier.
local UNITS = set_of [[
  accession batch case lot obs observation participant patient record rep replicate respondent row
  run sample serial specimen subj subject]]

-- These too have numbers, but alone each may name an amount.
local NUMBERED = set_of [[
  account animal bottle client customer employee id index invoice item lab order part person phone
  plate plot product scan site station student tag trial user vial well]]

local NUMBER_WORDS = set_of "# no nr num number"
local IDENTIFIERS =
  set_of "id identifier idx index uid uuid guid key code no nr # zip zipcode postcode"
local ENDINGS = set_of "id identifier uid uuid code"
local CLASSES = set_of "category class cluster cultivar group label species target type variety"
local KINDS_OF_CLASS = set_of "actual class cluster group known predicted sample target true"
local YEARS = set_of "year yr vintage jahr année annee año anno"
local TIMES = set_of "date datetime time timestamp"
local KINDS_OF_TIME = set_of "birth collection date elapsed harvest model sample sampling unix"
local RATIO_WORDS = set_of "per by of in to a each last this"

-- What spectra run along. The second kind may also be measured, or number the samples.
local AXES = set_of [[
  wavelength wavelengths wavenumber wavenumbers wellenlänge wellenzahl nm cm1 1cm ramanshift mz
  chemicalshift 2theta 2θ twotheta]]
local POSSIBLE_AXES = set_of [[
  angle band bindingenergy channel cycle energy frequency lambda λ pixel ppm retentiontime rt wl]]

---The words in lower case, without any unit in brackets or suffix that sets a repeated name apart.
---@param name string
---@return string[] words
---@return boolean has_unit
local function words_of(name)
  local bare, units = name:gsub("(%S)%s*[([].-[])]%s*$", "%1")
  bare = bare:gsub("_%d$", ""):gsub("(%l)(%u)", "%1 %2"):gsub("#", " # ")
  local words = {}
  for word in bare:lower():gmatch "[%w#\128-\255]+" do
    table.insert(words, word)
  end
  return words, units > 0
end

---@param words string[]
---@return boolean
local function is_ratio(words)
  for _, word in ipairs(words) do
    if RATIO_WORDS[word] then return true end
  end
  return false
end

---Whether the words, run together, are one of the first set and one of the second.
---@param words string[]
---@param firsts table<string, boolean>
---@param seconds table<string, boolean>
---@return boolean
local function is_pair(words, firsts, seconds)
  local joined = table.concat(words)
  for split = 1, #joined - 1 do
    if firsts[joined:sub(1, split)] and seconds[joined:sub(split + 1)] then return true end
  end
  return false
end

---@param name string
---@return boolean
function column_names.says_identifier(name)
  local words, has_unit = words_of(name)
  local joined = table.concat(words)
  if has_unit or name == "NO" then return false end -- nitric oxide
  if UNITS[joined] or IDENTIFIERS[joined] or joined == "unnamed0" then return true end
  if (ENDINGS[words[#words]] or words[1] == "id") and not is_ratio(words) then return true end
  for _, things in ipairs { UNITS, NUMBERED } do
    if is_pair(words, things, NUMBER_WORDS) or is_pair(words, things, IDENTIFIERS) then
      return true
    end
  end
  return false
end

---@param name string
---@return boolean
function column_names.says_class(name)
  local words = words_of(name)
  return CLASSES[table.concat(words)]
    or is_pair(words, KINDS_OF_CLASS, CLASSES)
    or is_pair(words, CLASSES, NUMBER_WORDS)
    or is_pair(words, CLASSES, IDENTIFIERS)
end

---@param name string
---@return boolean
function column_names.says_year(name)
  local words = words_of(name)
  return YEARS[table.concat(words)]
    or is_pair(words, KINDS_OF_TIME, YEARS)
    or (words[1] == "year" and (words[2] == "of" or words[2] == "built"))
end

---@param name string
---@return boolean says_time
---@return boolean has_unit as a measured duration has too
function column_names.says_time(name)
  local words, has_unit = words_of(name)
  local is_moment = TIMES[words[#words]] and words[#words] ~= "time" and not is_ratio(words)
  local is_time = is_moment or TIMES[table.concat(words)] or is_pair(words, KINDS_OF_TIME, TIMES)
  return is_time, has_unit
end

---Whether it names what a spectrum runs along, with or without a unit.
---@param name string
---@return "surely"|"possibly"|nil
function column_names.says_axis(name)
  local words = words_of(name)
  local joined = table.concat(words)
  if AXES[joined] or is_pair(words, AXES, AXES) then return "surely" end
  return (POSSIBLE_AXES[joined] or AXES[words[1]]) and "possibly" or nil
end

---The number that a name is, as a wavelength is, with either decimal mark.
---@param name string
---@return number?
function column_names.number(name)
  return tonumber((name:gsub(",", ".")))
end

return column_names
