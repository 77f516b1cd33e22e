-- What --json prints. docs/command-line.md has the keys, each of which is always there.
local input = require "dpwb.data.input"
local json = require "dpwb.native.json"
local lists = require "dpwb.lists"
local schema = require "dpwb.schema"
local text = require "dpwb.text"

local summary = {}

local VERSION = 1
local MODEL_KEYS = "family model groups factors parameter_count loglik bic icl converged"
local VALIDATION_KEYS = "rows samples folds accuracy lower upper chance beats_chance"
local POSTERIOR_KEYS = "method covariance alpha rhat ess converged"

---A value as JSON can hold it: a number that is not finite is null, and stray bytes are spelled out.
---@param value any
---@return any
local function plain(value)
  if type(value) == "number" then return math.abs(value) < math.huge and value or json.null end
  if type(value) == "string" and not utf8.len(value) then return text.clean(value) end
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = plain(item)
  end
  return copy
end

---These fields of a value, with null for any that it lacks; or null.
---@param source table?
---@param keys string
---@return any
local function record(source, keys)
  if not source then return json.null end
  local fields = {}
  for key in keys:gmatch "%S+" do
    fields[key] = source[key]
    if fields[key] == nil then fields[key] = json.null end
  end
  return fields
end

---@param frame dpwb.Frame
---@return table[]
local function records(frame)
  local all = {}
  for i, row in ipairs(frame) do
    all[i] = record(row, table.concat(frame:names(), " "))
  end
  return all
end

---The rows that have each value, with numbers first. The values are text, as in the written rows.
---@param values dpwb.Sequence
---@param key string
---@return table[]
local function tally(values, key)
  local counts, entries = input.tally(values), {}
  for k, value in ipairs(lists.sorted_keys(counts)) do
    entries[k] = { [key] = tostring(value), rows = counts[value] }
  end
  return entries
end

---What each kind of result adds to the summary of dpwb cluster.
---@type table<string, fun(result: any): table>
local PARTS = {}

PARTS["dpwb.Clusters"] = function(found)
  return {
    method = "vote",
    model = record(found.fit, MODEL_KEYS),
    firmness = lists.copy(found.firmness),
    test = record(found.test, "has_groups gain samples reached level"),
  }
end

PARTS["dpwb.Fit"] = function(fit)
  return { method = "grid", model = record(fit, MODEL_KEYS), cautions = fit:cautions() }
end

PARTS["dpwb.Classifier"] = function(classifier)
  return { method = "classifier", validation = record(classifier.validation, VALIDATION_KEYS) }
end

PARTS["dpwb.Posterior"] = function(posterior)
  local own = record(posterior, POSTERIOR_KEYS)
  own.counts = records(posterior:_counts())
  return { method = "dp", posterior = own, cautions = { posterior:_warning() } }
end

---@param command string
---@param source dpwb.Sheet
---@param fields table
local function print_summary(command, source, fields)
  fields.version, fields.command = VERSION, command
  fields.file, fields.rows = source.name, #source.frame
  fields.truth = record(fields.truth, "rows ari accuracy")
  io.stdout:write(json.encode(plain(fields)))
end

---@class dpwb.ClusterRun
---@field result dpwb.Clusters|dpwb.Fit|dpwb.Classifier|dpwb.Posterior
---@field columns string[]
---@field left_out dpwb.LeftOut[]
---@field missing_cells integer
---@field remarks string[] of the printed summary, on how the file was read
---@field truth? dpwb.Agreement

---@param source dpwb.Sheet
---@param run dpwb.ClusterRun
function summary.print_cluster(source, run)
  local result = run.result
  local part = PARTS[schema.type_name(result)](result)
  local fields = record(part, "method model firmness test validation posterior")
  fields.columns, fields.left_out, fields.missing_cells =
    run.columns, run.left_out, run.missing_cells
  fields.groups, fields.labels = result.groups, tally(result.labels, "label")
  fields.remarks, fields.cautions, fields.truth = run.remarks, part.cautions or {}, run.truth
  print_summary("cluster", source, fields)
end

---@class dpwb.PredictRun
---@field columns string[]
---@field level number
---@field labels dpwb.Sequence
---@field verdicts? dpwb.Sequence
---@field truth? dpwb.Agreement

---@param source dpwb.Sheet
---@param run dpwb.PredictRun
function summary.print_predict(source, run)
  print_summary("predict", source, {
    columns = lists.copy(run.columns),
    level = run.level,
    labels = tally(run.labels, "label"),
    verdicts = run.verdicts and tally(run.verdicts, "verdict") or json.null,
    truth = run.truth,
  })
end

return summary
