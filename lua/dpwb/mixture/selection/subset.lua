-- A set of columns, and the best mixtures of them that have been found so far.
local Fit = require "dpwb.mixture.object"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local search = require "dpwb.mixture.search"
local shared = require "dpwb.mixture.options"

-- The best cells, whose partitions start a neighbouring set's. The rest are too far behind to win.
local WARM_CELLS = 12
-- A search near the best cell takes so many of the best models, and up to so many more groups.
local NEAR_MODELS, NEAR_GROUPS = 4, 3

---@class dpwb.Subset: dpwb.Search
---@field candidates dpwb.Candidates
---@field columns integer[]
---@field models dpwb.Model[]
---@field positions table<string, integer> of the cells
---@field best? dpwb.Cell of those with two groups or more
---@field score number its BIC, for comparison with other sets of columns
---@field is_searched? boolean
---@field starts? dpwb.Job[] what warm_starts gave, until the best changes
local Subset = {}
Subset.__index = Subset

---@param candidates dpwb.Candidates
---@param columns integer[]
---@param prior? boolean
---@return dpwb.Subset
function Subset.new(candidates, columns, prior)
  local data, options = candidates:training(columns, prior), candidates.options
  return setmetatable({
    candidates = candidates,
    columns = columns,
    data = data,
    models = models.resolve(options.models, options.family, #data.names, "models"),
    cells = {},
    estimates = {},
    positions = {},
    score = -math.huge,
  }, Subset)
end

---The Gaussian model without constraints.
---@param numbers integer how many plain ones it is for
---@return dpwb.Model
function Subset.freest_model(numbers)
  return models.resolve({ "VVV" }, { "mclust" }, numbers, "models")[1]
end

---@param cell dpwb.Cell
---@return dpwb.Fit
function Subset:fit(cell)
  return Fit.new(cell, self.estimates[cell], self.data)
end

---The weight of the cells that are not missing.
---@return number
function Subset:cell_count()
  local count = 0
  for _, own in ipairs(input.moments(self.data, self.data.weights)) do
    count = count + own.count
  end
  return count
end

---A cell's BIC for all the rows, though some may have no cell in these columns.
---@param cell dpwb.Cell
---@return number
function Subset:common_bic(cell)
  return cell.bic
    - cell.parameter_count * math.log(self.candidates.count / self.estimates[cell].count)
end

---Standardizing fits a scale to each column. Other models could have fitted those themselves, but
---a spherical one gets them free, and would take in pure noise if it were not charged.
---docs/methods.md: Variable selection.
---@param cell dpwb.Cell
---@return number
function Subset:charged_bic(cell)
  local bic, scales = self:common_bic(cell), #self.data.names - 1
  if scales < 1 or not self.data.standardized or cells.model(cell).shape > 0 then return bic end
  return bic - scales * math.log(self.candidates.count)
end

---Keeps a cell unless the same model and groups have a better one.
---@param cell dpwb.Cell
---@param estimate dpwb.Estimate?
function Subset:keep(cell, estimate)
  local key = cells.kin(cell)
  self.positions[key] = self.positions[key] or #self.cells + 1
  local held = self.cells[self.positions[key]]
  local to_beat = held and held.loglik and held.loglik + cells.SAME_OPTIMUM
  if to_beat and not (cell.loglik and cell.loglik > to_beat) then return end
  if held then self.estimates[held] = nil end
  self.cells[self.positions[key]] = cell
  self.estimates[cell] = estimate
  if cell.loglik and cell.groups > 1 and self:charged_bic(cell) > self.score then
    self.best = cell
    self.score = self:charged_bic(cell)
    self.starts = nil
  end
end

---Fits one group of the freest model.
---@return dpwb.Cell? nil if it has no fit
function Subset:fit_one_group()
  local cell = cells.new(Subset.freest_model(#self.data.names), 1, nil, self.data.blocks)
  cells.fit(self.data, { { cell = cell } }, self.candidates.options, self.estimates)
  return cell.loglik and cell
end

---Searches every cell from fresh starts.
---@param effort table the options of a grid
---@param chosen? dpwb.Model[] in place of all
function Subset:search(effort, chosen)
  local found = search.run(nil, self.data, chosen or self.models, effort)
  for _, cell in ipairs(found.cells) do
    self:keep(cell, found.estimates[cell])
  end
end

---Searches only the cells that have a chance, by the fits so far, of which one is the best.
---@param effort table the options of a grid
function Subset:search_near_best(effort)
  local ranked, groups = {}, {}
  for i, cell in ipairs(criteria.rank(self.cells, "bic")) do
    ranked[i] = cells.model(cell)
  end
  for _, count in ipairs(search.groups(effort, self.data)) do
    if count <= self.best.groups + NEAR_GROUPS then table.insert(groups, count) end
  end
  local chosen = table.move(lists.distinct(ranked), 1, NEAR_MODELS, 1, {})
  self:search(shared.with(effort, { groups = groups }), chosen)
end

---The partitions that are worth trying on a neighbouring set of columns: those of the best cells,
---and the best one for each number of groups.
---@return dpwb.Job[]
function Subset:warm_starts()
  if self.starts then return self.starts end
  local starts, has_groups = {}, { true }
  for _, cell in ipairs(criteria.rank(self.cells, "bic")) do
    if not has_groups[cell.groups] or (cell.groups > 1 and #starts < WARM_CELLS) then
      local labels = self:fit(cell).labels
      table.insert(starts, { cell = cell, start = { groups = cell.groups, labels = labels } })
      has_groups[cell.groups] = true
    end
  end
  self.starts = starts
  return starts
end

---Runs every model from the neighbour's best partition, and its other good cells from their own. The
---models of one number or none match no others, so there every model takes every partition.
---@param neighbour dpwb.Subset
---@param effort table the options of a grid
function Subset:start_from(neighbour, effort)
  local jobs, is_unmatched = {}, #self.data.names <= 1 or #neighbour.data.names <= 1
  for rank, warm in ipairs(neighbour:warm_starts()) do
    for _, model in ipairs(self.models) do
      if rank == 1 or is_unmatched or model == cells.model(warm.cell) then
        local cell = cells.new(model, warm.cell.groups, nil, self.data.blocks)
        table.insert(jobs, { cell = cell, start = warm.start })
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
