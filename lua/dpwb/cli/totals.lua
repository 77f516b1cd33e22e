-- Finds the columns that follow from others, exactly or up to rounding: totals, the rest to 100%,
-- a value in second units. Each would leave the full covariances singular.
local totals = {}

local MOST_COLUMNS, MOST_ROWS, FEWEST_SPARE_ROWS, MOST_DECIMALS = 60, 1000, 10, 9

-- Shares of the variance of a relation's largest term: what counts as nothing, and the most that
-- rounding may account for. Coarser columns, such as scores, all agree up to their rounding.
local NOTHING, MOST_ROUNDING = 1e-12, 0.01

-- How far chance and detection limits may raise a residual variance above that of rounding.
local LEEWAY = 4

local MOST_HUNDRED_GAP = 0.3

-- The standard deviation, in interquartile ranges, above which a few wild cells decide a covariance.
local WILD = 1000

---@class dpwb.Spread
---@field covariance number[][] the lower triangle
---@field rounding number[] the variance that rounding adds to each column
---@field means number[]
---@field rows integer

---The columns of the complete rows, from all over the frame.
---@param x dpwb.Frame
---@return number[][]
local function complete_rows(x)
  local values = {}
  for j in ipairs(x._columns) do
    values[j] = {}
  end
  for i = 1, #x, #x // MOST_ROWS + 1 do
    local is_complete = true
    for _, column in ipairs(x._columns) do
      is_complete = is_complete and column[i] == column[i]
    end
    for j, column in ipairs(is_complete and x._columns or {}) do
      table.insert(values[j], column[i] + 0.0)
    end
  end
  return values
end

---@param values number[]
---@return number
local function rounding_variance(values)
  local scale = 1
  for _, value in ipairs(values) do
    while math.abs((value * scale + 0.5) % 1 - 0.5) > 1e-6 * math.min(1, math.abs(value * scale)) do
      scale = scale * 10
      if scale > 10 ^ MOST_DECIMALS then return 0 end
    end
  end
  return 1 / (12 * scale ^ 2)
end

---@param values number[][] which it centres
---@return dpwb.Spread
local function measure(values)
  local rows, covariance, rounding, means = #values[1], {}, {}, {}
  for j, own in ipairs(values) do
    covariance[j], rounding[j] = {}, rounding_variance(own)
    local origin, mean = own[1], 0
    for i = 1, rows do
      mean = mean + (own[i] - origin) / rows
    end
    for i = 1, rows do
      own[i] = own[i] - origin - mean
    end
    means[j] = origin + mean
    for k = 1, j do
      local sum, other = 0, values[k]
      for i = 1, rows do
        sum = sum + own[i] * other[i]
      end
      covariance[j][k] = sum / (rows - 1)
    end
  end
  return { covariance = covariance, rounding = rounding, means = means, rows = rows }
end

---Whether a column is 100 but for the rounding of the shares that it adds up.
---@param spread dpwb.Spread
---@param j integer
---@return boolean
local function is_hundred(spread, j)
  local squared_gap = spread.covariance[j][j] + (spread.means[j] - 100) ^ 2
  return squared_gap <= math.min(MOST_HUNDRED_GAP ^ 2, LEEWAY * #spread.means * spread.rounding[j])
end

---@param values number[] which it sorts
---@param variance number
---@return boolean
local function is_tame(values, variance)
  if not (variance > 0 and variance < math.huge) then return false end
  table.sort(values)
  local range = values[#values * 3 // 4] - values[#values // 4]
  return range == 0 or variance < (WILD * range) ^ 2
end

---Which column of a relation to give up: of shares the widest, which the others restore best; and
---otherwise the last.
---@param spread dpwb.Spread
---@param kept integer[]
---@param weights number[] of the first kept columns, in a sum that is constant
---@param least number the variance below which a term plays no part
---@return integer place in `kept`
local function most_dispensable(spread, kept, weights, least)
  local widest, most, terms, are_shares = #weights, 0, 0, true
  for a, weight in ipairs(weights) do
    local variance = weight ^ 2 * spread.covariance[kept[a]][kept[a]]
    if variance > least then
      terms, are_shares = terms + 1, are_shares and weight > 0
      if variance > most then
        widest, most = a, variance
      end
    end
  end
  return are_shares and terms > 2 and widest or #weights
end

---Regresses each kept column on those before it, by Gram-Schmidt, until one has nothing of its own.
---@param spread dpwb.Spread
---@param kept integer[]
---@return integer? place in `kept`
local function find_one(spread, kept)
  local residuals = {}
  for b, j in ipairs(kept) do
    local row, weights = spread.covariance[j], {}
    local left, noise, largest = row[j], 0, 0
    for a = 1, b do
      weights[a] = a == b and 1 or 0
    end
    for _, earlier in ipairs(residuals) do
      local shared = 0
      for a, weight in ipairs(earlier.weights) do
        shared = shared + weight * row[kept[a]]
      end
      for a, weight in ipairs(earlier.weights) do
        weights[a] = weights[a] - weight * shared / earlier.variance
      end
      left = left - shared ^ 2 / earlier.variance
    end
    for a, weight in ipairs(weights) do
      noise = noise + weight ^ 2 * spread.rounding[kept[a]]
      largest = math.max(largest, weight ^ 2 * spread.covariance[kept[a]][kept[a]])
    end
    local is_exact = left <= NOTHING * largest
    local is_rounded = noise <= MOST_ROUNDING * largest
      and left * (spread.rows - 1) / (spread.rows - b) <= LEEWAY * noise
    if is_exact then return most_dispensable(spread, kept, weights, NOTHING * largest) end
    if is_rounded then return most_dispensable(spread, kept, weights, LEEWAY * noise) end
    residuals[b] = { weights = weights, variance = left }
  end
end

---The names of the columns to leave out. Wide or short tables are not judged.
---@param x dpwb.Frame of numbers
---@return string[]
function totals.find(x)
  if #x._names < 2 or #x._names > MOST_COLUMNS then return {} end
  local values = complete_rows(x)
  if #values[1] < #values + FEWEST_SPARE_ROWS then return {} end
  local spread, kept, found = measure(values), {}, {}
  for j, row in ipairs(spread.covariance) do
    if is_hundred(spread, j) then
      table.insert(found, x._names[j])
    elseif is_tame(values[j], row[j]) then
      table.insert(kept, j)
    end
  end
  repeat
    local place = find_one(spread, kept)
    if place then table.insert(found, x._names[table.remove(kept, place)]) end
  until not place
  -- Where most columns follow from the rest they trace a smooth curve, and none is a total.
  return #found <= #kept and found or {}
end

return totals
