-- dpwb cluster
local chain = require "dpwb.preprocess.chain"
local choice = require "dpwb.cli.cluster_columns"
local classes = require "dpwb.cli.classes"
local criteria = require "dpwb.mixture.criteria"
local dirichlet = require "dpwb.cli.dirichlet"
local dp_options = require "dpwb.dp.options"
local fail = require "dpwb.fail"
local flags = require "dpwb.cli.flags"
local gaps = require "dpwb.data.gaps"
local groups = require "dpwb.cli.groups"
local known_path = require "dpwb.cli.known"
local lists = require "dpwb.lists"
local orientation = require "dpwb.cli.orientation"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"
local sheet = require "dpwb.cli.sheet"
local summary = require "dpwb.cli.summary"
local text = require "dpwb.text"

local OUTPUTS = { "output", "save", "table", "report" }

---@param name string
---@param help string
---@return dpwb.Option
local function column_option(name, help)
  return { name, schema.string, help, placeholder = "COLUMN" }
end

---An option of dp.mixture, with words for the command line.
---@param name string
---@param help string
---@return dpwb.Option
local function dp_option(name, help)
  return { name, dp_options.ALL.by_name[name][2], "With --family dp: " .. help }
end

local FAMILIES = schema.list(
  schema.choice(lists.extend(lists.copy(shared.FAMILIES.choices), { dirichlet.FAMILY }))
)

local OPTIONS = sheet.with_reading_options {
  sheet.file_option("output", "Write every row as it is, with its label and posteriors."),
  sheet.ONLY_NEW,
  sheet.file_option("save", "Write the model, for dpwb predict."),
  sheet.file_option(
    "table",
    "Write every model's scores as CSV; for dp, the chance of each number of groups."
  ),
  sheet.file_option("report", "Write the answer, with figures and tables, as one HTML file."),
  sheet.JSON,
  sheet.list_option("columns", "The columns to use: names, positions, or ranges as first..last."),
  sheet.list_option("drop", "The columns to leave out."),
  sheet.list_option("categorical", 'The columns, of text or codes, that are categories; or "all".'),
  sheet.list_option("counts", 'The columns that are counts; or "all".'),
  sheet.list_option(
    "continuous",
    'The columns that are plain numbers, whatever they look like; or "all".'
  ),
  column_option("truth", "The true classes, to compare with. The fit does not see them."),
  column_option("known", 'The classes to learn from; a blank, "?" or "unknown" cell is predicted.'),
  column_option("sample", "With --known: rows with the same value are held out together."),
  { "preprocess", chain.option[2], chain.option[3] },
  column_option("weights", "How many times each row counts."),
  {
    "groups",
    shared.groups[2],
    "The number of groups, or those that will do. In one grid, 1 to 9 by default.",
  },
  { "starts", shared.starts[2], shared.starts[3] },
  {
    "criterion",
    schema.choice(criteria.NAMES),
    "Fit one grid, and take its winner by this. So do the flags below, by bic.",
  },
  {
    "family",
    FAMILIES,
    "The families of the grid, mclust by default; or dp, for a Dirichlet-process mixture.",
  },
  { "models", shared.models[2], shared.models[3] }, -- without defaults, which would count as given
  shared.factors,
  { "heaps", schema.boolean, "Make an event of a value that far too many cells hold." },
  { "transform", schema.choice { "none", "power" }, "Learn a power of each number column." },
  { "noise", schema.boolean, 'Add a uniform component, whose rows are labelled "outlier".' },
  { "prior", schema.boolean, "Fit under a weak conjugate prior." },
  { "max_iterations", schema.integer { least = 1 }, "The most iterations of one run." },
  { "standardize", schema.boolean, "Fit the columns as they are, not z-scores.", default = true },
  dp_option(
    "method",
    "to sample the posterior, or to approximate it. By default the size decides."
  ),
  dp_option("covariance", "the groups' kind of covariance. By default the data decides."),
  dp_option("sweeps", "the length of each chain."),
  dp_option("alpha", "the concentration, in place of learning it."),
}

---@param path string
---@param options table
---@return dpwb.Sheet
---@return dpwb.ColumnChoice
local function read(path, options)
  local file <close> = sheet.open(path, options)
  local names = file:names()
  local chosen = choice.from_options(options, names)
  local texts = sheet.earlier_labels(names)
  for name in pairs(chosen.reasons) do
    if name ~= options.weights then table.insert(texts, name) end
  end
  local source = file:read(texts, chosen.is_explicit and not chosen.categorical)
  if options.transpose == nil and not chosen.is_explicit then orientation.check(source) end
  return source, chosen
end

---The function that does what the flags ask for.
---@param options table
---@return function
local function choose_analysis(options)
  if dirichlet.is_asked(options) then return dirichlet.run end
  if known_path.is_asked(options) then return known_path.run end
  if not groups.is_grid_asked(options) then return groups.run end
  if options.preprocess then
    flags.reject "--preprocess does not go with the flags that ask for one grid, such as --criterion"
  end
  return groups.run_grid
end

---@param x dpwb.Frame
---@param known dpwb.Sequence?
---@param options table
---@param say fun(line: string)
local function introduce(x, known, options, say)
  local remark = gaps.remark(x)
  if remark then say(remark) end
  if known then classes.introduce(known, say) end
  if choose_analysis(options) ~= groups.run_grid then return end
  if known then say(known_path.NOT_VALIDATED) end
  if #x._names >= #x and not (options.family or options.models) then
    say "With as many columns as rows no full covariance can be fitted; --family pgmm suits spectra."
  end
end

---@param options table
---@param say fun(line: string)
local function tell_outputs(options, say)
  say ""
  for _, key in ipairs(OUTPUTS) do
    if options[key] and options[key] ~= "-" then say("Wrote " .. text.clean(options[key])) end
  end
  if not options.output then say "Add --output labels.csv to write each row with its label." end
end

---The columns that the fit has used, and the others with their reasons.
---@param result table
---@param used string[] those that it was given
---@param chosen dpwb.ColumnChoice
---@return string[]
---@return dpwb.LeftOut[]
local function final_columns(result, used, chosen)
  local kept = schema.type_name(result) == "dpwb.Posterior" and result:fit().columns
    or result.columns
  local reasons, left_out = {}, lists.copy(chosen.left_out)
  for _, name in ipairs(used) do
    reasons[name] = "it follows from the other columns"
  end
  for _, gone in ipairs(rawget(result, "left_out") or {}) do
    reasons[gone.name] = gone.reason
  end
  for _, name in ipairs(kept) do
    reasons[name] = nil
  end
  for _, name in ipairs(used) do
    left_out[#left_out + 1] = reasons[name] and { name = name, reason = reasons[name] }
  end
  return lists.copy(kept), left_out
end

---@param options table
---@param path string
local function run(options, path)
  local analyse = choose_analysis(options)
  sheet.check_outputs(options, OUTPUTS, { path })
  local say, source, chosen = sheet.reporter(options, OUTPUTS), read(path, options)
  local frame, used, left_out = source.frame, choice.settle(chosen, source)
  if #used == 0 then
    fail("%s has no column of measurements\n%s", source.name, table.concat(left_out, "\n"))
  end
  local remarks = {}
  local function remark(line)
    say(line)
    table.insert(remarks, line)
  end
  remark(sheet.describe(source))
  say(("Using %s: %s"):format(text.count(#used, "column"), text.list(used, text.REPORT_WIDTH)))
  if left_out[1] then remark(table.concat(left_out, "\n")) end
  classes.check_marker(source, options.known, options, remark)
  classes.check_marker(source, options.truth, options, remark)
  local x, known, truth =
    frame:select(used), classes.read(frame, options.known), classes.read(frame, options.truth)
  introduce(x, known, options, remark)
  io.stdout:flush()

  options.kinds, options.set_aside = chosen.kinds, lists.sorted_keys(chosen.reasons)
  options.row_weights = options.weights and frame:column(options.weights)
  local result, grid = analyse(source, x, known, truth, options, say)
  local comparison = truth and classes.comparison(result.labels, truth, known)
  if comparison then say("\n" .. comparison) end
  if options.report then
    require("dpwb.report").write(result, options.report, {
      source = source.name,
      used = used,
      rows = x,
      weights = options.row_weights,
      remarks = remarks,
      grid = grid,
      criterion = options.criterion,
      comparison = comparison,
    })
  end
  tell_outputs(options, say)
  if not options.json then return end
  local own = { result = result, missing_cells = gaps.count(x), remarks = remarks }
  own.columns, own.left_out = final_columns(result, used, chosen)
  own.truth = truth and classes.agreement(result.labels, truth, known)
  summary.print_cluster(source, own)
end

---@type dpwb.Command
return {
  summary = "Find the groups in a CSV file, or classify its rows.",
  details = "It makes every choice itself, and prints the groups, how firm they are and what sets "
    .. "them apart. Constant columns, row numbers, and columns named as an identifier, class, year "
    .. "or time are left out; --columns overrides all but the first. Text is left out unless "
    .. "--categorical names it or there are no numbers. A file of - is standard input or output.",
  operands = { "file.csv" },
  options = OPTIONS,
  computes = true,
  example = "dpwb cluster oils.csv --output labels.csv\n"
    .. "dpwb cluster oils.csv --family dp --json\n"
    .. "dpwb cluster oils.csv --known Origin --sample Bottle --save model.json",
  speaks_of_flags = true,
  run = run,
}
