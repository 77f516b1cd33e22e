-- The `initial` option as a start for the engine.
local Fit = require "dpwb.mixture.object"
local background = require "dpwb.mixture.background"
local coding = require "dpwb.mixture.coding"
local covariates = require "dpwb.evidence.covariates"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local native = require "dpwb.native.mixture"
local parameters = require "dpwb.mixture.parameters"
local schema = require "dpwb.schema"
local sequence = require "dpwb.native.sequence"
local shared = require "dpwb.mixture.options"
local text = require "dpwb.text"
local training = require "dpwb.mixture.training"

local initial = {}

local ROUNDED_SUM = 0.05 -- how far from 1 a printed row of a posterior may sum

---One of `labels`, `posterior` and `warm_start` is set.
---@class dpwb.Start
---@field groups integer
---@field labels? dpwb.Sequence
---@field posterior? dpwb.Sequence
---@field warm_start? dpwb.NativeMixture

---How well each level stands for each known class: by its name, or else by the rows they share.
---@param codes dpwb.Sequence
---@param levels dpwb.Label[]
---@param data dpwb.Training
---@return {level: integer, class: integer, strength: integer}[]
local function affinities(codes, levels, data)
  local classes, all = data.known_classes, {}
  for k, level in ipairs(levels) do
    for g, class in ipairs(data.classes) do
      table.insert(all, { level = k, class = g, strength = level == class and data.rows or 0 })
    end
  end
  for i, class in ipairs(data.known) do
    local pair = class and codes[i] and all[(codes[i] - 1) * classes + class]
    if pair then pair.strength = pair.strength + 1 end
  end
  table.sort(all, function(a, b)
    if a.strength ~= b.strength then return a.strength > b.strength end
    return a.level * classes + a.class < b.level * classes + b.class
  end)
  return all
end

---For each level that stands for a known class, that class.
---@param codes dpwb.Sequence
---@param levels dpwb.Label[]
---@param data dpwb.Training
---@param outlier? integer the level of the noise, which stands for none
---@return table<integer, integer>
local function match_classes(codes, levels, data, outlier)
  local class_of, is_taken = {}, {}
  for _, pair in ipairs(affinities(codes, levels, data)) do
    local is_free = not class_of[pair.level] and not is_taken[pair.class]
    if is_free and pair.level ~= outlier then
      class_of[pair.level] = pair.class
      is_taken[pair.class] = true
    end
  end
  return class_of
end

---@param labels dpwb.Sequence
---@param data dpwb.Training
---@return dpwb.Start
local function from_labels(labels, data)
  local codes, levels = training.labels(labels, "initial", data.rows)
  local outlier = data.noise and background.find_label(levels)
  if #levels == 0 then fail "`initial` has no label that is not missing" end
  if #levels == 1 and outlier then fail "`initial` has no label but that of the noise" end
  local is_any_order = not (data.known or outlier or data.fixed)
  -- The search refuses so many groups, so their labels need no matching.
  if is_any_order or #levels > shared.MOST_GROUPS then
    return { groups = #levels, labels = codes }
  end
  local map = data.known and match_classes(codes, levels, data, outlier) or {}
  local groups, order = data.known_classes or 0, lists.up_to(#levels)
  for _, k in ipairs(data.fixed and lists.sort_by(order, levels) or order) do
    if not map[k] and k ~= outlier then
      groups = groups + 1
      map[k] = groups
    end
  end
  if outlier then map[outlier] = groups + 1 end
  return { groups = groups, labels = native.recode(codes, map, data.known) }
end

---@param row any
---@param groups integer
---@return number? nil unless the row holds that many probabilities
local function probability_sum(row, groups)
  if not schema.is_sequence(row) or #row ~= groups then return nil end
  local sum = 0
  for g = 1, groups do
    if type(row[g]) ~= "number" or row[g] < 0 then return nil end
    sum = sum + row[g]
  end
  return math.abs(sum - 1) < ROUNDED_SUM and sum or nil
end

---With noise the last column is that of the noise, unless each of the wanted groups has one.
---@param posterior dpwb.Sequence
---@param data dpwb.Training
---@param wanted? integer groups
---@return dpwb.Start
local function from_posterior(posterior, data, wanted)
  training.check_length("initial", #posterior, data.rows)
  local groups, flat = #posterior[1], {}
  local lacks_noise = data.noise and (groups == wanted or groups == 1)
  for i = 1, data.rows do
    local row, class = posterior[i], data.known and data.known[i]
    local sum = probability_sum(row, groups)
    if not sum then
      fail("row %d of `initial` must hold %d probabilities that sum to 1", i, groups)
    end
    for g = 1, groups do
      flat[#flat + 1] = class and (g == class and 1 or 0) or row[g] / sum
    end
    if lacks_noise then flat[#flat + 1] = 0 end
  end
  if data.noise and not lacks_noise then groups = groups - 1 end
  return { groups = groups, posterior = sequence.numbers(flat) }
end

---@param whole any[]
---@param start any[]
---@return boolean
local function begins_with(whole, start)
  for i, item in ipairs(start) do
    if whole[i] ~= item then return false end
  end
  return true
end

---A fit of other columns or classes can only lend its labels.
---@param fit dpwb.Fit
---@param x any
---@param data dpwb.Training
---@return dpwb.Start
local function from_fit(fit, x, data)
  local state = fit._state
  if state.data == data then return { groups = state.cell.groups, warm_start = state.mixture } end
  local has_columns = lists.are_equal(state.columns, data.names)
    and coding.is_same(state.others, data.others)
  local has_classes = begins_with(state.names or {}, data.classes or {})
  local drops_noise = fit.noise and not data.noise
  if not has_columns or not has_classes or (fit.powers and drops_noise) then
    local labels = fit:predict(x).labels
    return from_labels(drops_noise and background.blank(labels) or labels, data)
  end
  -- Its parameters hold only under its own curves.
  if fit.powers then return from_posterior(fit:predict(x).posterior, data, fit.groups) end
  local components = parameters.convert(state.mixture, state, data)
  return {
    groups = state.cell.groups,
    warm_start = parameters.pack(covariates.with_slopes(state.mixture, nil), components),
  }
end

---@param value any
---@param x any
---@param data dpwb.Training
---@param wanted? integer groups
---@return dpwb.Start
local function start_from(value, x, data, wanted)
  if Fit.is(value) then return from_fit(value, x, data) end
  if not schema.is_sequence(value) then
    local found = schema.show(value)
    fail("the function in `initial` must return labels, a posterior or a fit, not %s", found)
  end
  if schema.is_sequence(value[1]) then return from_posterior(value, data, wanted) end
  return from_labels(value, data)
end

---The number of groups that the option has, unless it is a function; and a function that gives
---the start for a number of groups.
---@param value any
---@param x any
---@param data dpwb.Training
---@return integer? groups
---@return fun(groups: integer): dpwb.Start
function initial.read(value, x, data)
  local given = type(value) ~= "function" and start_from(value, x, data) or nil
  local starts = {}
  local function start_for(groups)
    if given and given.groups == groups then return given end
    starts[groups] = starts[groups]
      or start_from(given and value or value(x, groups), x, data, groups)
    if starts[groups].groups ~= groups then
      local found = text.count(starts[groups].groups, "group")
      fail("`initial` has %s, but `groups` asks for %d", found, groups)
    end
    return starts[groups]
  end
  return given and given.groups, start_for
end

return initial
