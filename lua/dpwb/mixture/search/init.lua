-- Lays out a grid's cells from the user's options, and fits them.
local Fit = require "dpwb.mixture.object"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local factor_range = require "dpwb.mixture.search.factor_range"
local fail = require "dpwb.fail"
local fixed = require "dpwb.mixture.fixed"
local initial = require "dpwb.mixture.search.initial"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local note = require "dpwb.note"
local spelling = require "dpwb.spelling"
local text = require "dpwb.text"
local training = require "dpwb.mixture.training"

local search = {}

local DEFAULT_GROUPS, FIRST_FACTORS = 9, 3
local MOST_CELLS = 30000

-- About as many as the engine takes for contenders in a grid of several families.
local RIVALS = 20

---@class dpwb.Search
---@field data dpwb.Training
---@field options table
---@field start_for? fun(groups: integer): dpwb.Start
---@field cells dpwb.Cell[]
---@field estimates table<dpwb.Cell, dpwb.Estimate>

---@param values integer[]
---@return integer[]
local function sorted_once(values)
  return lists.sorted(lists.distinct(values))
end

---@param given integer[]?
---@param implied integer? by a start
---@param data dpwb.Training
---@return integer[]
local function groups_range(given, implied, data)
  local classes = data.known_classes
  if not (given or implied or classes) then
    return lists.up_to(math.min(DEFAULT_GROUPS, data.rows))
  end
  local groups = sorted_once(given or { implied or classes })
  if groups[#groups] > data.rows then
    local rows = text.count(data.rows, "row")
    fail("`groups` asks for %d groups, but the data has only %s", groups[#groups], rows)
  end
  if groups[#groups] > 1000 then
    local option = implied and "initial" or "known"
    fail(
      "%s has %d different labels, and the limit is 1000",
      spelling.option(option),
      groups[#groups]
    )
  end
  if groups[1] < (classes or 1) then
    fail("`groups` must be at least the %d known classes, not %d", classes, groups[1])
  end
  return groups
end

---The numbers of groups that a grid without a start would fit.
---@param options table
---@param data dpwb.Training
---@return integer[]
function search.groups(options, data)
  return groups_range(options.groups, nil, data)
end

---@param options table
---@param chosen dpwb.Model[]
---@param columns integer
---@return integer[]
local function factors_range(options, chosen, columns)
  if not options.factors then
    return lists.up_to(math.max(math.min(FIRST_FACTORS, models.most_factors(columns)), 1))
  end
  for _, model in ipairs(chosen) do
    if model.structure == "factor" then return sorted_once(options.factors) end
  end
  local report = (options.family or columns == 0) and note or fail
  report '`factors` applies only to the families "pgmm" and "mmtfa"'
  return { 1 }
end

---@param self dpwb.Search
---@param jobs dpwb.Job[]
---@param model dpwb.Model
---@param groups integer
---@param factors integer?
local function add_cell(self, jobs, model, groups, factors)
  if #self.cells == MOST_CELLS then fail("a grid may have %s", text.count(MOST_CELLS, "cell")) end
  local cell = cells.new(model, groups, factors, self.data.blocks)
  table.insert(self.cells, cell)
  table.insert(jobs, { cell = cell, start = self.start_for and self.start_for(groups) })
end

---@param self dpwb.Search
---@param jobs dpwb.Job[]
---@param cell dpwb.Cell
local function add_hint(self, jobs, cell)
  if self.start_for then return end
  local start = { groups = cell.groups, warm_start = self.estimates[cell].mixture }
  table.insert(jobs, { cell = cell, start = start, is_hint = true })
end

---Adds the best cells without factors, beside which the engine sees whether a new one may win.
---@param self dpwb.Search
---@param jobs dpwb.Job[]
local function add_rivals(self, jobs)
  local ranked = criteria.rank(self.cells, "bic")
  for k = 1, math.min(#ranked, RIVALS) do
    if not ranked[k].factors then add_hint(self, jobs, ranked[k]) end
  end
end

---Adds the cells that the default range of factors asks for, until it asks for none.
---@param self dpwb.Search
---@param edge integer the most factors so far
local function grow_factors(self, edge)
  local most = models.most_factors(#self.data.names)
  local wishes, next_edge = factor_range.extend(self.cells, edge, most)
  local jobs = {}
  for _, wish in ipairs(wishes) do
    for _, cell in ipairs(wish.hints) do
      add_hint(self, jobs, cell)
    end
    for _, factors in ipairs(wish.factors) do
      add_cell(self, jobs, cells.model(wish.hints[1]), wish.hints[1].groups, factors)
    end
  end
  if #jobs == 0 then return end
  add_rivals(self, jobs)
  cells.fit(self.data, jobs, self.options, self.estimates)
  return grow_factors(self, next_edge)
end

---@param self dpwb.Search
---@param winner dpwb.Cell
---@param start dpwb.Start
---@param on_iteration? function
---@return dpwb.Cell
local function rerun(self, winner, start, on_iteration)
  local cell = cells.new(cells.model(winner), winner.groups, winner.factors, self.data.blocks)
  cells.fit(
    self.data,
    { { cell = cell, start = start } },
    self.options,
    self.estimates,
    on_iteration
  )
  return cell
end

---A start that leads to the winner's optimum: its labels if they do, or else its parameters.
---@param self dpwb.Search
---@param x any
---@param winner dpwb.Cell
---@return dpwb.Start
local function way_back(self, x, winner)
  if self.start_for then return self.start_for(winner.groups) end
  local estimate = self.estimates[winner]
  local groups, start_for = initial.read(Fit.new(winner, estimate, self.data).labels, x, self.data)
  if groups == winner.groups then
    local loglik = rerun(self, winner, start_for(winner.groups)).loglik
    if loglik and math.abs(loglik - winner.loglik) < cells.SAME_OPTIMUM then
      return start_for(winner.groups)
    end
  end
  return { groups = winner.groups, warm_start = estimate.mixture }
end

---An observer can follow only one cell, so the winner is fitted again alone. It stays the winner
---even if the observer stops it early.
---@param self dpwb.Search
---@param x any
local function observe_winner(self, x)
  local ranked = criteria.rank(self.cells, "bic")
  if #ranked == 0 then return end
  local cell = rerun(self, ranked[1], way_back(self, x, ranked[1]), self.options.on_iteration)
  cell.starts, cell.hits = ranked[1].starts, ranked[1].hits
  local kept = { cell }
  for _, rival in ipairs(cell.bic and self.cells or {}) do
    if rival ~= ranked[1] and (rival.bic or -math.huge) < cell.bic then
      table.insert(kept, rival)
    end
  end
  self.cells = kept
end

---@param x any as the user gave it
---@param data dpwb.Training
---@param chosen dpwb.Model[]
---@param options table
---@param revise? fun(found: dpwb.Search) changes the cells before there is a winner
---@return dpwb.Search
function search.run(x, data, chosen, options, revise)
  local self = { data = data, options = options, cells = {}, estimates = {} }
  local implied, jobs = nil, {}
  options.factors = options.factors or fixed.factors(data.fixed)
  if options.initial then
    implied, self.start_for = initial.read(options.initial, x, data)
  end
  local listed = fixed.groups(data.fixed)
  implied = implied or listed and math.max(listed, data.known_classes or 1)
  local factors = factors_range(options, chosen, #data.names)
  for _, groups in ipairs(groups_range(options.groups, implied, data)) do
    for _, model in ipairs(chosen) do
      for _, count in ipairs(model.structure == "factor" and factors or { false }) do
        add_cell(self, jobs, model, groups, count or nil)
      end
    end
  end
  local is_settled = #jobs == 1 and (options.factors or not jobs[1].cell.factors)
  cells.fit(data, jobs, options, self.estimates, is_settled and options.on_iteration or nil)
  if not options.factors then grow_factors(self, factors[#factors]) end
  if revise then revise(self) end
  if options.on_iteration and not is_settled then observe_winner(self, x) end
  return self
end

---The options of a search that is one of many, which dpwb makes by itself.
search.QUICK = { standardize = true, starts = 1, max_iterations = 1000, accelerate = true }

---@param frame dpwb.Frame
---@param options table those of a grid, checked
---@return dpwb.Search
function search.of(frame, options)
  local data = training.new(frame, options)
  local chosen = models.resolve(options.models or { "all" }, options.family, #data.names, "models")
  return search.run(frame, data, chosen, options)
end

---The fit with the best BIC, if any cell has one.
---@param found dpwb.Search
---@return dpwb.Fit?
function search.best(found)
  local best = criteria.rank(found.cells, "bic")[1]
  return best and Fit.new(best, found.estimates[best], found.data)
end

return search
