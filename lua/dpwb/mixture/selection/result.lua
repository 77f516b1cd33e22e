-- What mixture.select_variables returns.
local Fit = require "dpwb.mixture.object"
local Frame = require "dpwb.data.frame"
local cells = require "dpwb.mixture.cells"
local fields = require "dpwb.fields"
local lists = require "dpwb.lists"
local text = require "dpwb.text"
local topics = require "dpwb.topics"

---@class dpwb.Selection
---@field variables string[]
---@field left_out string[]
---@field steps dpwb.Frame
---@field fit dpwb.Fit
---@field grid dpwb.Grid
---@field bic number
---@field _data string in words
---@field _method string
---@field _is_undone boolean
local Selection = { __name = "dpwb.Selection", __index = fields.index }

topics.describe(Selection, {
  name = "selection",
  summary = "The columns that mixture.select_variables chose, and how it came to them.",
  fields = {
    { "variables", "The names of the chosen columns; none if the data shows no clusters." },
    { "left_out", "The names of the others." },
    {
      "steps",
      'A frame of each step\'s best move: its action ("add" or "remove"), variable, gain in BIC '
        .. 'and decision ("taken", "forced" or "refused"), and the model and groups that it leads to.',
    },
    { "grid", "The grid of the chosen columns; without any, one group fitted to all columns." },
    { "fit", "That grid's best fit by BIC." },
    {
      "bic",
      "The fit's BIC plus that of the other columns given those. It covers all columns, "
        .. "so it can be compared with a grid of all columns.",
    },
  },
  example = [[
local chosen = dpwb.mixture.select_variables(dpwb.data.example "faithful", { groups = { 1, 2, 3 } })
print(chosen.variables, chosen.fit.groups)]],
})

local STEP_COLUMNS = { "action", "variable", "gain", "decision", "model", "groups" }

---@param steps dpwb.Step[]
---@param names string[]
---@return dpwb.Frame
local function step_frame(steps, names)
  local values = { {}, {}, {}, {}, {}, {} }
  for i, step in ipairs(steps) do
    local cell = step.cell or { model = false, groups = 0 / 0 }
    local row =
      { step.action, names[step.column], step.gain, step.decision, cell.model, cell.groups }
    for j, value in ipairs(row) do
      values[j][i] = value
    end
  end
  return Frame.new(STEP_COLUMNS, values, #steps)
end

---@class dpwb.SelectionOutcome
---@field chosen integer[]
---@field others integer[]
---@field steps dpwb.Step[]
---@field grid dpwb.Grid
---@field bic number of all columns
---@field count number of the rows
---@field is_undone? boolean whether the chosen set comes before the last step taken

---@param found dpwb.SelectionOutcome
---@param data dpwb.Training of all columns
---@param options table
---@return dpwb.Selection
function Selection.new(found, data, options)
  local names = data.order
  return setmetatable({
    variables = setmetatable(lists.pick(names, found.chosen), text.LIST),
    left_out = setmetatable(lists.pick(names, found.others), text.LIST),
    steps = step_frame(found.steps, names),
    grid = found.grid,
    fit = found.grid:best "bic",
    bic = found.bic,
    _data = Fit.describe_data(found.count, #names, data.standardized, #data.names),
    _is_undone = found.is_undone,
    _method = options.direction .. ", " .. options.search,
  }, Selection)
end

function Selection:__tostring()
  local fit, columns = self.fit, {}
  for j, name in ipairs(STEP_COLUMNS) do
    columns[j] =
      { name = name, values = self.steps:column(name), decimals = name == "gain" and 1 or nil }
  end
  local lines = {
    ("Variable selection (%s) for %s"):format(self._method, self._data),
    "Each step's best move, with its gain in BIC and the mixture that it leads to",
    text.table(columns, { numbered = true }),
  }
  if #self.variables == 0 then
    table.insert(lines, "No columns are chosen: the data shows no clusters.")
    return table.concat(lines, "\n")
  end
  if self._is_undone then
    table.insert(lines, "The last steps are undone: their clusters could be chance.")
  end
  table.insert(lines, "Chosen: " .. text.list(self.variables, text.width - 8))
  table.insert(
    lines,
    ("Fit: %s; BIC %.2f over all columns (larger is better)"):format(cells.title(fit), self.bic)
  )
  return table.concat(lists.extend(lines, Fit.cautions(fit)), "\n")
end

return Selection
