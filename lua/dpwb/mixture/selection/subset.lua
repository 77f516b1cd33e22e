-- A set of columns, and the best mixtures of them that have been found so far.
local Fit = require "dpwb.mixture.object"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local models = require "dpwb.mixture.models"
local search = require "dpwb.mixture.search"
local training = require "dpwb.mixture.training"

local BORROWED_CELLS = 12

---@class dpwb.Subset: dpwb.Search
---@field columns integer[]
---@field models dpwb.Model[]
---@field positions table<string, integer> of the cells
---@field best? dpwb.Cell of those with two groups or more
---@field score number its BIC, for comparison with other sets of columns
---@field is_searched? boolean
---@field loans? dpwb.Job[]
local Subset = {}
Subset.__index = Subset

---@param frame dpwb.Frame
---@param columns integer[]
---@param options table
---@return dpwb.Subset
function Subset.new(frame, columns, options)
  local all_names, names = frame:names(), {}
  for i, column in ipairs(columns) do
    names[i] = all_names[column]
  end
  return setmetatable({
    columns = columns,
    data = training.new(frame:select(names), options),
    models = models.resolve(options.models, options.family, #columns, "models"),
    cells = {},
    estimates = {},
    positions = {},
    score = -math.huge,
  }, Subset)
end

---Standardizing fits a scale to each column. Other models could have fitted those themselves, but
---a spherical one gets them free, and would take in pure noise if it were not charged.
---@param cell dpwb.Cell
---@return number
function Subset:charged_bic(cell)
  if not self.data.standardized or cells.model(cell).shape > 0 then return cell.bic end
  return cell.bic - (#self.columns - 1) * math.log(self.estimates[cell].count)
end

---Keeps a cell unless the same model and groups have a better one.
---@param cell dpwb.Cell
---@param estimate dpwb.Estimate?
function Subset:keep(cell, estimate)
  local key = cells.kin(cell)
  self.positions[key] = self.positions[key] or #self.cells + 1
  local held = self.cells[self.positions[key]]
  if
    held
    and held.loglik
    and not (cell.loglik and cell.loglik > held.loglik + cells.SAME_OPTIMUM)
  then
    return
  end
  if held then self.estimates[held] = nil end
  self.cells[self.positions[key]], self.estimates[cell] = cell, estimate
  if cell.loglik and cell.groups > 1 and self:charged_bic(cell) > self.score then
    self.best, self.score, self.loans = cell, self:charged_bic(cell), nil
  end
end

---Searches every cell from fresh starts.
---@param effort table the options of a grid
function Subset:search(effort)
  local found = search.run(nil, self.data, self.models, effort)
  for _, cell in ipairs(found.cells) do
    self:keep(cell, found.estimates[cell])
  end
end

---The partitions that are worth trying on a neighbouring set of columns: those of the best cells,
---and the best one for each number of groups.
---@return dpwb.Job[]
function Subset:lend()
  if self.loans then return self.loans end
  local loans, has_groups = {}, { true }
  for _, cell in ipairs(criteria.rank(self.cells, "bic")) do
    if not has_groups[cell.groups] or (cell.groups > 1 and #loans < BORROWED_CELLS) then
      local labels = Fit.new(cell, self.estimates[cell], self.data).labels
      table.insert(loans, { cell = cell, start = { groups = cell.groups, labels = labels } })
      has_groups[cell.groups] = true
    end
  end
  self.loans = loans
  return loans
end

---Runs every model from the lender's best partition, and its other good cells from their own. The
---models of one column match no others, so there every model takes every partition.
---@param lender dpwb.Subset
---@param effort table the options of a grid
function Subset:borrow(lender, effort)
  local jobs, is_unmatched = {}, #self.columns == 1 or #lender.columns == 1
  for rank, loan in ipairs(lender:lend()) do
    for _, model in ipairs(self.models) do
      if rank == 1 or is_unmatched or model == cells.model(loan.cell) then
        local cell = cells.new(model, loan.cell.groups, nil, #self.columns)
        table.insert(jobs, { cell = cell, start = loan.start })
      end
    end
  end
  local estimates = {}
  cells.fit(self.data, jobs, effort, estimates)
  for _, job in ipairs(jobs) do
    self:keep(job.cell, estimates[job.cell])
  end
end

return Subset
