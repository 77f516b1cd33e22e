-- Views of the data: the chains of preprocessing that are tried, and the rows as one shows them.
local chain = require "dpwb.preprocess.chain"
local column = require "dpwb.native.column"
local lists = require "dpwb.lists"
local native = require "dpwb.native.preprocess"

local views = {}

---@class dpwb.View
---@field steps dpwb.ChainStep[] fitted
---@field data dpwb.Data all rows after them
---@field columns integer those of `data` that are not the residual
---@field width integer the number of columns before any reduction
---@field cells dpwb.Sequence? how many of those each row has, if the view is reduced
---@field center number[]
---@field scale number[] one for all columns, which only keeps the engine's numbers near 1

-- Wider data is reduced to this many principal components. The time grows with its cube.
views.MOST_COLUMNS = 40

-- The first also serves the guard: a change of scatter or baseline is no sign of a foreign sample.
local SPECTRAL = {
  "snv,savgol:11:2:1",
  "snv",
  "snv,savgol:11:2:1,scale",
  "snv,scale",
  "savgol:11:2:2",
  "scale",
  "none",
}

-- Neighbouring columns of spectra correlate at least this well, on average.
local SMOOTH = 0.8
local PROBED_PAIRS, PROBED_ROWS = 50, 200

---@param a dpwb.Sequence
---@param b dpwb.Sequence
---@return number which is 0 if it is undefined
function views.correlation(a, b)
  local count, mean_a, mean_b, squares_a, squares_b, products = 0, 0, 0, 0, 0, 0
  for i = 1, #a, math.max(1, #a // PROBED_ROWS) do
    local off_a, off_b = a[i] - mean_a, b[i] - mean_b
    if off_a == off_a and off_b == off_b then
      count = count + 1
      mean_a, mean_b = mean_a + off_a / count, mean_b + off_b / count
      squares_a = squares_a + off_a * (a[i] - mean_a)
      squares_b = squares_b + off_b * (b[i] - mean_b)
      products = products + off_a * (b[i] - mean_b)
    end
  end
  local value = products / math.sqrt(squares_a * squares_b)
  return value == value and value or 0
end

---Whether the rows are curves: many columns, each much like the one before.
---@param data dpwb.Data
---@return boolean
function views.are_spectra(data)
  local p = #data.names
  if p <= views.MOST_COLUMNS then return false end
  local sum, count = 0, 0
  for j = 2, p, math.max(1, p // PROBED_PAIRS) do
    sum = sum + views.correlation(data.columns[j - 1], data.columns[j])
    count = count + 1
  end
  return sum / count >= SMOOTH
end

---@param data dpwb.Data
---@return boolean
local function has_negative(data)
  for _, values in ipairs(data.columns) do
    for _, value in ipairs(values) do
      if value < 0 then return true end
    end
  end
  return false
end

---The chains for the classes' candidates, and those for the guard's, each as it is written.
---@param data dpwb.Data
---@param given string[]? the option
---@return string[] for_classes
---@return string[] for_guard
function views.propose(data, given)
  local is_spectral = views.are_spectra(data)
  if given then
    local own = chain.title(chain.parse(given))
    local scaled = own:find "scale$" and own or own .. ",scale"
    -- The guard must see what principal components leave out.
    local whole = ("," .. own):gsub(",pca:.*", ""):sub(2)
    local guard = is_spectral and whole or whole .. ",scale"
    return lists.distinct { scaled, own }, { guard }
  end
  if is_spectral then return SPECTRAL, { SPECTRAL[1] } end
  if has_negative(data) then return { "scale", "none" }, { "scale" } end
  return { "scale", "asinh,scale", "none" }, { "scale", "asinh,scale" }
end

---Applies the steps that learn nothing, which every fold can share.
---@param written string
---@param data dpwb.Data
---@return {done: dpwb.ChainStep[], rest: dpwb.ChainStep[], data: dpwb.Data}
function views.begin(written, data)
  local done, rest = {}, chain.parse { written }
  while rest[1] and not chain.learns(rest[1]) do
    table.insert(done, table.remove(rest, 1))
  end
  return { done = done, rest = rest, data = chain.apply(done, data) }
end

---@param view dpwb.View
---@param weights dpwb.Sequence
local function find_units(view, weights)
  local total = 0
  view.center, view.scale = {}, {}
  for j, own in ipairs(column.moments(view.data, weights)) do
    local is_residual = j > view.columns
    view.center[j] = own.count > 0 and not is_residual and own.mean or 0.0
    if own.variance > 0 then total = total + own.variance end
  end
  for j in ipairs(view.center) do
    view.scale[j] = total > 0 and math.sqrt(total / view.columns) or 1.0
  end
end

---Fits the rest of a chain to the rows with a weight, and reduces wide data.
---@param begun table from views.begin
---@param weights dpwb.Sequence
---@param keeps_width? boolean
---@return dpwb.View
function views.fit(begun, weights, keeps_width)
  local steps, data = chain.fit(begun.rest, begun.data, weights)
  local view = { steps = lists.extend(lists.copy(begun.done), steps), data = data }
  view.width = #data.names
  view.columns = view.width
  if view.width > views.MOST_COLUMNS and not keeps_width then
    view.cells = native.count_cells(data)
    steps, view.data =
      chain.fit(chain.parse { ("pca:%d:residual"):format(views.MOST_COLUMNS) }, data, weights)
    lists.extend(view.steps, steps)
    view.columns = #view.data.names - 1
  end
  find_units(view, weights)
  return view
end

---A view's steps, without its reduction; and that, as a chain of one step or none.
---@param steps dpwb.ChainStep[]
---@return dpwb.ChainStep[]
---@return dpwb.ChainStep[]
function views.split(steps)
  local own = lists.copy(steps)
  local last = own[#own]
  return own, { last and last.residual and table.remove(own) or nil }
end

return views
