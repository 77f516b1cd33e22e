-- The grid type: many models of the same rows, ranked on one scale.
local Fit = require "dpwb.mixture.object"
local Frame = require "dpwb.data.frame"
local cells = require "dpwb.mixture.cells"
local criteria = require "dpwb.mixture.criteria"
local fail = require "dpwb.fail"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local models = require "dpwb.mixture.models"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local text = require "dpwb.text"
local topics = require "dpwb.topics"
local training = require "dpwb.mixture.training"
local types = require "dpwb.serialize.types"
local unfinished = require "dpwb.mixture.search.unfinished"

local SHOWN_CELLS = 10

---@class dpwb.Grid
---@field cells dpwb.Cell[]
---@field columns string[]
---@field standardized boolean
---@field _data dpwb.Training
---@field _estimates table<dpwb.Cell, dpwb.Estimate>
local Grid = { __name = "dpwb.Grid", __index = fields.index }

topics.describe(Grid, {
  name = "grid",
  summary = "Fits of many models to the same rows. It prints as a table ranked by BIC.",
  fields = {
    {
      "cells",
      "Each has family, model, groups, factors, parameter_count, starts and status: ok, "
        .. "not_converged, unfinished, degenerate or not_estimable. With the first three it has loglik, the "
        .. "criteria, hits and is_df_held, as a fit does; with the others, a reason, and the column if one is to blame. "
        .. "On many rows a cell that is far behind is left unfinished, and scores below its optimum until grid:fit or grid:best takes it.",
    },
    { "columns", "The names of the columns." },
    { "standardized", "Whether the models' constraints apply to z-scores." },
  },
  example = [[
local grid = dpwb.mixture.grid(dpwb.data.example "faithful", { groups = { 1, 2, 3 } })
print(#grid.cells, grid.cells[1].model, grid.cells[1].bic)]],
})

---A cell has some of the fields of a fit.
local CELL = types.register({ __index = fields.index, __optional = fields.declared(Fit) }, "cell")

---A script can change a grid's cells, so each estimate keeps its own copy.
---@param cell dpwb.Cell
---@param estimate dpwb.Estimate?
local function publish(cell, estimate)
  setmetatable(cell, CELL)
  if not estimate then return end
  estimate.cell = lists.copy_fields(cell)
end

---@param found dpwb.Search
---@return dpwb.Grid
function Grid.new(found)
  local data = found.data
  for _, cell in ipairs(found.cells) do
    publish(cell, found.estimates[cell])
  end
  return setmetatable({
    cells = found.cells,
    columns = lists.copy(data.order),
    standardized = data.standardized,
    _data = data,
    _estimates = found.estimates,
  }, Grid)
end

local WHERE = schema.new {
  { "family", shared.FAMILIES, "Only these families." },
  { "model", schema.list(schema.string), 'Only these models, or "classic".' },
  { "groups", schema.list(shared.GROUPS), "Only these numbers of groups." },
  { "factors", schema.list(shared.FACTORS), "Only these numbers of factors." },
}

---@param list any[]? nil allows everything
---@param value any
---@param is_same? fun(a: any, b: any): boolean
---@return boolean
local function allows(list, value, is_same)
  for _, item in ipairs(list or {}) do
    if item == value or item == "all" or (is_same and is_same(item, value)) then return true end
  end
  return not list
end

---@param grid dpwb.Grid
---@param where any
---@return fun(cell: dpwb.Cell): any
local function cell_test(grid, where)
  if type(where) == "function" then return where end
  where = WHERE:check(where)
  local families = {}
  for i, cell in ipairs(grid.cells) do
    families[i] = cell.family
  end
  local named = where.model
    and models.resolve(where.model, where.family or families, #grid._data.names, "model")
  return function(cell)
    return allows(where.family, cell.family)
      and allows(named, cells.model(cell), models.is_same)
      and allows(where.groups, cell.groups)
      and allows(where.factors, cell.factors)
  end
end

---@param grid dpwb.Grid
---@param where any
---@return dpwb.Cell[]
local function matching(grid, where)
  local test, found = cell_test(grid, where), {}
  for _, cell in ipairs(grid.cells) do
    if test(cell) then table.insert(found, cell) end
  end
  if #found == 0 then fail "no cell of the grid matches; grid:frame() lists them" end
  return found
end

---The ranges that end at the winner and could go on.
---@param winner dpwb.Cell
---@param rivals dpwb.Cell[]
---@param data dpwb.Training
---@return string[]
local function edges(winner, rivals, data)
  local on_edge = {}
  for _, limits in ipairs {
    { "groups", data.known_classes or 1, data.rows },
    { "factors", 1, models.most_factors(#data.names) },
  } do
    local key, least, most = limits[1], math.huge, 0
    for _, cell in ipairs(rivals) do
      -- Factors grow only for the models that gain by them, so each has its own range.
      if key == "groups" or cells.kin(cell) == cells.kin(winner) then
        least, most = math.min(least, cell[key] or least), math.max(most, cell[key] or most)
      end
    end
    local own = least < most and winner[key]
    if (own == least and least > limits[2]) or (own == most and most < limits[3]) then
      table.insert(on_edge, key)
    end
  end
  return on_edge
end

---@param cell dpwb.Cell
---@return string
local function why_unscored(cell)
  return ("%s is %s: %s"):format(cells.title(cell), cell.status:gsub("_", " "), cell.reason)
end

---@param grid dpwb.Grid
---@param winner dpwb.Cell
---@param rivals dpwb.Cell[]
---@return dpwb.Fit
local function crown(grid, winner, rivals)
  local estimate = grid._estimates[winner]
  return Fit.new(estimate.cell, estimate, grid._data, edges(winner, rivals, grid._data))
end

---@param criterion? "bic"|"icl"|"icl_andrews"|"aic"|"sabic"|"loglik"
---@param where? dpwb.GridBestOptions|fun(cell: dpwb.Cell): any
---@return dpwb.Fit
function Grid:best(criterion, where)
  criterion = schema.check("the criterion", criteria.kind, criterion == nil and "bic" or criterion)
  local rivals = matching(self, where)
  local winner = unfinished.winner(self, rivals, criterion)
  if not winner then
    local lead = #rivals > 1 and ("none of the %d cells has a fit; "):format(#rivals) or ""
    fail("%s%s", lead, why_unscored(rivals[1]))
  end
  return crown(self, winner, rivals)
end

topics.describe_method(Grid, {
  name = "grid:best",
  call = "(criterion, where)",
  summary = 'The fit that a criterion picks: "bic" (the default), "icl", "icl_andrews", "aic", '
    .. '"sabic" or "loglik".',
  details = "`where` narrows the choice, as a table of these options or as a function of a cell. "
    .. "Ties go to the simpler model. It is an error if no such cell has a fit.",
  options = WHERE,
  returns = "a fit",
  example = [[
local grid = dpwb.mixture.grid(dpwb.data.example "faithful", { groups = { 1, 2, 3 } })
print(grid:best("icl", { groups = 2 }))]],
})

---@param grid dpwb.Grid
---@param cell any
---@return dpwb.Cell
local function find_cell(grid, cell)
  if math.type(cell) then
    return grid.cells[schema.check(
      "the cell",
      schema.integer { least = 1, most = #grid.cells },
      cell
    )]
  end
  if grid._estimates[schema.check("the cell", schema.table, cell)] then return cell end
  local is_record = cell.status or cell[1] ~= nil
  local found = matching(grid, not is_record and cell or {
    family = cell.family,
    model = cell.model,
    groups = cell.groups,
    factors = cell.factors == cell.factors and cell.factors or nil,
  })
  for _, own in ipairs(found) do
    if own.model ~= found[1].model and models.is_same(cells.model(own), cells.model(found[1])) then
      return own.model == cell.model and own or found[1]
    end
  end
  if #found > 1 then fail("%d cells match; grid:best picks among several", #found) end
  return found[1]
end

---A scored cell's fit as it stands, finished or not.
---@param cell dpwb.Cell
---@return dpwb.Fit
function Grid:_fit_so_far(cell)
  local estimate = self._estimates[cell]
  return Fit.new(estimate.cell, estimate, self._data)
end

---@param cell table|integer
---@return dpwb.Fit
function Grid:fit(cell)
  cell = find_cell(self, cell)
  if not cell.loglik then fail("%s", why_unscored(cell)) end
  unfinished.finish(self, cell)
  return self:_fit_so_far(cell)
end

topics.describe_method(Grid, {
  name = "grid:fit",
  call = "(cell)",
  summary = "The fit of one cell, or an error with the reason if it has none.",
  details = "Give an item of grid.cells, its position, or a table with its family, model, groups "
    .. "and factors, such as a row of grid:frame(). An unfinished cell is finished first, and the grid keeps its new scores.",
  returns = "a fit",
  example = [[
local grid = dpwb.mixture.grid(dpwb.data.example "faithful", { groups = { 1, 2 } })
print(grid:fit { model = "EEE", groups = 2 })]],
})

---The adjusted Rand index of each scored cell, over the rows that have a truth and whose class
---the fits were not told.
---@param grid dpwb.Grid
---@param truth dpwb.Sequence
---@return number[]
local function agreements(grid, truth)
  local codes = training.labels(truth, "truth", grid._data.rows)
  local judged, scores = Frame.new({ "truth" }, { codes }), {}
  local present, known = {}, grid._data.known
  for i, code in ipairs(codes) do
    if code and not (known and known[i]) then table.insert(present, i) end
  end
  if #present == 0 and not known then fail "`truth` has no label that is not missing" end
  if #present < 2 and known then return {} end
  for i, cell in ipairs(grid.cells) do
    if cell.loglik then
      local both = judged:with("found", grid:_fit_so_far(cell).labels)
      if #present < #both then both = both:take(present) end
      scores[i] = require("dpwb.metrics").ari(both:column "found", both:column "truth")
    end
  end
  return scores
end

local FRAME_OPTIONS = schema.new {
  {
    "truth",
    schema.sequence,
    "Each row's true class, which adds the column ari. Rows whose class was known do not count.",
  },
}

local FRAME_COLUMNS = "family model groups factors parameter_count status loglik "
  .. table.concat(criteria.NAMES, " ")
  .. " ari starts hits reason"

---@param options? dpwb.GridFrameOptions
---@return dpwb.Frame
function Grid:frame(options)
  local truth, names, values = FRAME_OPTIONS:check(options).truth, {}, {}
  for name in FRAME_COLUMNS:gmatch "%S+" do
    if name ~= "ari" or truth then
      table.insert(names, name)
      table.insert(
        values,
        name == "ari" and agreements(self, truth) or lists.pluck(self.cells, name)
      )
    end
  end
  values[#values][1] = values[#values][1] or false -- makes the reasons text, even if there are none
  return Frame.new(names, values, #self.cells)
end

topics.describe_method(Grid, {
  name = "grid:frame",
  call = "(options)",
  summary = "The cells as a frame, in the order of grid.cells.",
  options = FRAME_OPTIONS,
  returns = "a frame",
  example = [[
local iris = dpwb.data.example "iris"
local grid = dpwb.mixture.grid(iris:drop "Class", { groups = 3 })
print(grid:frame({ truth = iris:column "Class" }):select { "model", "bic", "ari" })]],
})

---The best cells. Of those that are one fit under several names, as with one group, the first.
---@param ranked dpwb.Cell[]
---@return dpwb.Cell[]
local function leaders(ranked)
  local top = {}
  for _, cell in ipairs(ranked) do
    local last = top[#top]
    local is_repeat = last
      and last.loglik == cell.loglik
      and last.parameter_count == cell.parameter_count
    if not is_repeat then table.insert(top, cell) end
    if #top == SHOWN_CELLS then break end
  end
  return top
end

---@param top dpwb.Cell[]
---@return string
local function ranking(top)
  local columns = {}
  local function add(name, value_of, decimals)
    local values, is_used = {}, false
    for i, cell in ipairs(top) do
      values[i] = value_of and value_of(cell) or rawget(cell, name:lower()) or false
      is_used = is_used or values[i]
    end
    local column = { name = name, values = values, decimals = decimals, missing = "" }
    if is_used then table.insert(columns, column) end
  end
  for _, name in ipairs { "family", "model", "groups", "factors" } do
    add(name)
  end
  add("parameters", function(cell)
    return cell.parameter_count
  end)
  for _, name in ipairs { "loglik", "BIC", "ICL" } do
    add(name, nil, 2)
  end
  add("hits/starts", function(cell)
    return cell.hits .. "/" .. cell.starts
  end)
  add("note", function(cell)
    return cell.status ~= "ok" and cell.status:gsub("_", " ") or cell.is_df_held and "df held"
  end)
  local shown = text.table(columns, { numbered = true })
  -- The criteria sum these two up, so they go before the table would need a second panel.
  for _, spare in ipairs { "loglik", "parameters" } do
    if not shown:find "\n\n" then break end
    for j, column in ipairs(columns) do
      if column.name == spare then table.remove(columns, j) end
    end
    shown = text.table(columns, { numbered = true })
  end
  return shown
end

---For each status without a score: how many cells have it, and one reason.
---@param grid dpwb.Grid
---@param lines string[]
local function add_unscored(grid, lines)
  for _, status in ipairs { "degenerate", "not_estimable" } do
    local count, first = 0, nil
    for _, cell in ipairs(grid.cells) do
      if cell.status == status then
        count, first = count + 1, first or cell
      end
    end
    if first then
      local line = "%s %s, as %s: %s."
      local amount = text.count(count, "cell is", "cells are")
      table.insert(
        lines,
        line:format(amount, status:gsub("_", " "), cells.title(first), first.reason)
      )
    end
  end
end

---@param grid dpwb.Grid
---@param lines string[]
local function add_unfinished(grid, lines)
  local count = 0
  for _, cell in ipairs(grid.cells) do
    count = count + (cell.status == "unfinished" and 1 or 0)
  end
  if count == 0 then return end
  local line = "%s far behind, and left unfinished: their scores are lower bounds."
  table.insert(lines, line:format(text.count(count, "cell is", "cells are")))
end

function Grid:__tostring()
  local ranked = criteria.rank(self.cells, "bic")
  local best = ranked[1] and crown(self, ranked[1], self.cells)
  local data = Fit.describe_data(
    best and best.count or self._data.rows,
    #self.columns,
    self.standardized,
    #self._data.names
  )
  local lines = { ("A grid of %s for %s"):format(text.count(#self.cells, "cell"), data) }
  if best then
    local top = leaders(ranked)
    table.insert(lines, ("The best %d by BIC; larger is better"):format(#top))
    table.insert(lines, ranking(top))
    lists.extend(lines, Fit.cautions(best))
  end
  add_unfinished(self, lines)
  add_unscored(self, lines)
  return table.concat(lines, "\n")
end

return Grid
