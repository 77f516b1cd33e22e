-- grid:table: the table of fit indices that latent profile and latent class papers print.
local Frame = require "dpwb.data.frame"
local cells = require "dpwb.mixture.cells"
local lists = require "dpwb.lists"
local prediction = require "dpwb.native.prediction"
local progress = require "dpwb.progress"
local ratio_test = require "dpwb.evidence.ratio_test"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local topics = require "dpwb.topics"

---@class dpwb.Grid
local Grid = require "dpwb.mixture.grid"

---What the search climbs, which under a prior is more than the likelihood.
---@param estimate dpwb.Estimate?
---@return number
local function objective(estimate)
  return estimate and estimate.trace[#estimate.trace] or -math.huge
end

---Searches some of a grid's cells again, each as if it were the best, and keeps what they gain.
---@param grid dpwb.Grid
---@param listed dpwb.Cell[]
---@param options table
local function search_again(grid, listed, options)
  local jobs, found = {}, {}
  for i, cell in ipairs(listed) do
    jobs[i] = { cell = cells.new(cells.model(cell), cell.groups, cell.factors, grid._data.blocks) }
  end
  cells.fit(grid._data, jobs, shared.with(options, { is_thorough = true }), found)
  for i, cell in ipairs(listed) do
    local again = jobs[i].cell
    if objective(found[again]) > objective(grid._estimates[cell]) + cells.SAME_OPTIMUM then
      cells.adopt(grid, cell, again, found[again])
    end
  end
end

---A grid spends its starts on the cells that may win. Here all get as many, and then each is searched
---alone, so that mixture.fit has no better answer than the table.
---@param grid dpwb.Grid
---@param options table
local function search_thoroughly(grid, options)
  local bar <close> = progress("searching every cell", 2 * #grid.cells)
  search_again(grid, grid.cells, options)
  bar:step(#grid.cells)
  for _, cell in ipairs(grid.cells) do
    search_again(grid, { cell }, options)
    bar:step()
  end
end

---How sharply a fit sorts its rows.
---@param fit dpwb.Fit
---@return table<string, number>
local function sharpness(fit)
  local state, components = fit._state, #fit.sizes
  local sums = prediction.assign(state.data, state.mixture, { certainties = true }).certainties
  local found = { smallest = 1.0, posterior_min = 1.0, posterior_max = 0.0 }
  local total = fit.sizes[fit.groups + 1] or 0
  for g = 1, fit.groups do
    total = total + fit.sizes[g]
  end
  for g = 1, fit.groups do
    local average = fit.sizes[g] > 0 and sums[g] / fit.sizes[g]
    found.smallest = math.min(found.smallest, fit.sizes[g] / total)
    found.posterior_min = math.min(found.posterior_min, average or 1)
    found.posterior_max = math.max(found.posterior_max, average or 0)
  end
  found.relative_entropy = components > 1 and 1 - fit.entropy / (fit.count * math.log(components))
    or 1.0
  return found
end

---The p-value of each cell against one group fewer.
---@param grid dpwb.Grid
---@param listed dpwb.Cell[]
---@param options table
---@return table<dpwb.Cell, number>
local function test_cells(grid, listed, options)
  local bar <close> = progress("testing the numbers of groups", #listed)
  local p_values = {}
  for _, cell in ipairs(listed) do
    if cell.loglik and cell.groups > (grid._data.known_classes or 1) then
      p_values[cell] = ratio_test.one(grid._data, cell, cell.groups - 1, options).p_value
    end
    bar:step()
  end
  return p_values
end

---The cells of each model together, by rising groups.
---@param grid dpwb.Grid
---@return dpwb.Cell[]
local function by_model(grid)
  local keys, members, listed = {}, {}, {}
  for _, cell in ipairs(grid.cells) do
    local key = cell.family .. cell.model .. (cell.factors or "")
    if not members[key] then table.insert(keys, key) end
    members[key] = lists.extend(members[key] or {}, { cell })
  end
  for _, key in ipairs(keys) do
    lists.extend(listed, members[key])
  end
  return listed
end

local COLUMNS = "family model factors groups loglik parameter_count aic bic sabic icl "
  .. "relative_entropy smallest posterior_min posterior_max p_value reason"

---Leaves out the columns that no line has, and the family if there is only one.
---@param lines table[]
---@return dpwb.Frame
local function as_frame(lines)
  local names, values = {}, {}
  for name in COLUMNS:gmatch "%S+" do
    local own = {}
    for i, line in ipairs(lines) do
      own[i] = line[name] or false
    end
    local distinct = lists.distinct(own)
    if distinct[2] ~= nil or distinct[1] and name ~= "family" then
      table.insert(names, name)
      table.insert(values, own)
    end
  end
  return Frame.new(names, values)
end

local OPTIONS = schema.new({
  {
    "test",
    schema.boolean,
    "false leaves out the p-values, which take most of the time.",
    default = true,
  },
  ratio_test.replicates,
  shared.starts,
  schema.seed,
}, shared.running)

---@param options? dpwb.GridTableOptions
---@return dpwb.Frame
function Grid:table(options)
  local checked = OPTIONS:check(options)
  search_thoroughly(self, checked)
  local listed, lines = by_model(self), {}
  local p_values = checked.test and test_cells(self, listed, checked) or {}
  for i, cell in ipairs(listed) do
    lines[i] = cell.loglik and sharpness(self:fit(cell)) or {}
    for key, value in pairs(cell) do
      lines[i][key] = value
    end
    lines[i].p_value = p_values[cell]
  end
  return as_frame(lines)
end

topics.describe_method(Grid, {
  name = "grid:table",
  call = "(options)",
  summary = "The table of fit indices that latent profile and latent class papers print.",
  details = "Every cell is first searched again as a winner is, and the grid keeps any better fit. "
    .. "For the criteria larger is better. relative_entropy runs from 0 to 1, where no row is in "
    .. "doubt. smallest is the part of the rows in the smallest class. posterior_min and "
    .. "posterior_max are the lowest and highest of the classes' average posteriors. p_value is that "
    .. "of mixture.test_groups for one group fewer against these.",
  options = OPTIONS,
  returns = "a frame",
  example = [[
local grid = dpwb.mixture.grid(dpwb.data.example "faithful", { models = "EEI", groups = { 1, 2 } })
print(grid:table())]],
})
