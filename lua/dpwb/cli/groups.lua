-- dpwb cluster without --known: the groups of dpwb.cluster, or the winner of one grid.
local Frame = require "dpwb.data.frame"
local Prediction = require "dpwb.mixture.prediction"
local calibration = require "dpwb.mixture.calibration"
local cells = require "dpwb.mixture.cells"
local choice = require "dpwb.cluster.columns"
local dpwb = require "dpwb"
local fail = require "dpwb.fail"
local lists = require "dpwb.lists"
local model = require "dpwb.cluster.model"
local sheet = require "dpwb.cli.sheet"
local show = require "dpwb.cluster.show"
local study = require "dpwb.cluster.study"

local groups = {}

-- Each of these names a model, or the way to fit or pick one.
local OF_A_GRID =
  { "family", "models", "factors", "max_iterations", "heaps", "transform", "noise", "prior" }

---@param options table
---@return boolean
function groups.is_grid_asked(options)
  for _, key in ipairs(OF_A_GRID) do
    if options[key] ~= nil then return true end
  end
  return options.criterion ~= nil or options.known ~= nil or not options.standardize
end

---@param options table
---@return table
local function common_settings(options)
  local settings = lists.copy_fields(options.kinds)
  settings.row_weights = options.row_weights
  settings.groups, settings.starts = options.groups, options.starts
  return settings
end

---A model that cannot reject a row would pass every batch.
---@param fit dpwb.Fit
local function check_calibration(fit)
  if calibration.of(fit._state) then return end
  local message = "%s has no rows to spare for telling a row of no group, so it is not saved; "
    .. "give fewer `factors` or simpler `models`"
  fail(message, cells.title(fit))
end

---@param source dpwb.Sheet
---@param x dpwb.Frame
---@param known dpwb.Sequence?
---@param truth dpwb.Sequence?
---@param options table
---@param say fun(line: string)
---@return dpwb.Fit
---@return dpwb.Grid
function groups.run_grid(source, x, known, truth, options, say)
  local settings = common_settings(options)
  settings.known, settings.standardize = known, options.standardize
  for _, key in ipairs(OF_A_GRID) do
    settings[key] = options[key]
  end
  local grid = dpwb.mixture.grid(x, settings)
  -- Picking may finish cells, and the table is most wanted where nothing can be picked.
  local is_picked, fit = pcall(grid.best, grid, options.criterion)
  if options.table then grid:frame({ truth = truth }):write_csv(options.table) end
  if not is_picked then error(fit, 0) end
  if options.output then
    sheet.write(source, options, Frame.new(Prediction.label_columns(fit)), fit.labels)
  end
  if options.save then
    check_calibration(fit)
    fit:save(options.save)
  end

  local ranking = tostring(grid)
  local winner = tostring(fit):gsub("\n[^\n]+", function(line)
    return ranking:find(line, 1, true) and "" -- a caution that has been given
  end)
  say("\n" .. ranking)
  say(("\nThe winner by %s\n%s"):format((options.criterion or "bic"):upper(), winner))
  return fit, grid
end

---@param count integer
---@return string
local function spell_cut(count)
  return "--groups " .. count
end

---@param source dpwb.Sheet
---@param x dpwb.Frame
---@param truth dpwb.Sequence?
---@param options table
---@param say fun(line: string)
---@return dpwb.Clusters
function groups.run(source, x, _, truth, options, say)
  local settings = common_settings(options)
  settings.columns, settings.preprocess = x:names(), options.preprocess
  local found = dpwb.cluster(source.frame:drop(options.set_aside), settings)
  if options.table then found:votes({ truth = truth }):write_csv(options.table) end
  if options.output then
    local labels = model.labels(found._model)
    sheet.write(source, options, Frame.new(Prediction.label_columns(found, labels)), found.labels)
  end
  if options.save then
    check_calibration(found.fit)
    found:save(options.save)
  end
  for _, gone in ipairs(found.left_out) do
    if gone.reason == study.IDLE then say(choice.lines({ gone })[1]) end
  end
  say("\n" .. table.concat(show.lines(found, spell_cut), "\n"))
  return found
end

return groups
