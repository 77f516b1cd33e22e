-- dpwb cluster --family dp: a Dirichlet-process mixture.
local Frame = require "dpwb.data.frame"
local Prediction = require "dpwb.mixture.prediction"
local dpwb = require "dpwb"
local flags = require "dpwb.cli.flags"
local lists = require "dpwb.lists"
local sheet = require "dpwb.cli.sheet"

local dirichlet = { FAMILY = "dp" }

-- The options of dp.mixture that are flags for it alone, and those that a grid has too.
local OWN = { "method", "covariance", "sweeps", "alpha" }
local SHARED = { "heaps", "transform", "max_iterations" }

local INFERRED = "which infers the number of groups; --alpha sets how readily it makes more"
local UNSUPERVISED = "which takes no known classes"
local ONE_RUN = "which is one run and not a grid of models"
-- Why each of the other flags has no meaning for it.
local REFUSED = {
  { "known", UNSUPERVISED .. "; --truth compares its groups with them" },
  { "sample", UNSUPERVISED },
  { "groups", INFERRED },
  { "criterion", ONE_RUN },
  { "starts", ONE_RUN .. "; --sweeps sets its effort" },
  { "models", ONE_RUN .. "; --covariance chooses its kind of groups" },
  { "factors", "which infers the numbers of factors under --covariance factor" },
  { "prior", "which always has a prior" },
  { "noise", "whose groups have heavy tails in place of a uniform component" },
  { "counts", "which has no density for counts; they can be plain numbers" },
  { "preprocess", "which takes the columns as they are" },
}

---Whether the flags ask for it. It refuses those that do not apply, either way.
---@param options table
---@return boolean
function dirichlet.is_asked(options)
  local is_asked = lists.position(options.family or {}, dirichlet.FAMILY) ~= nil
  for _, key in ipairs(is_asked and {} or OWN) do
    if options[key] then flags.reject("--%s needs --family dp", key) end
  end
  if not is_asked then return false end
  if options.family[2] then
    flags.reject "--family dp goes with no other family, as it has no BIC to compare with theirs"
  end
  for _, refused in ipairs(REFUSED) do
    local key, why = table.unpack(refused)
    if options[key] then flags.reject("--%s does not go with --family dp, %s", key, why) end
  end
  if not options.standardize then
    flags.reject "--no-standardize does not go with --family dp, whose groups do not depend on units"
  end
  return true
end

---@param source dpwb.Sheet
---@param x dpwb.Frame
---@param options table
---@param say fun(line: string)
---@return dpwb.Posterior
function dirichlet.run(source, x, _, _, options, say)
  local settings = lists.copy_fields(options.kinds)
  settings.row_weights = options.row_weights
  for _, key in ipairs(lists.extend(lists.copy(OWN), SHARED)) do
    settings[key] = options[key]
  end
  local posterior = dpwb.dp.mixture(x, settings)
  if options.table then posterior:_counts():write_csv(options.table) end
  if options.output then
    local rows = { labels = posterior.labels, posterior = posterior:fit():predict(x).posterior }
    local further = Frame.new(Prediction.label_columns(rows, lists.up_to(posterior.groups)))
    sheet.write(source, options, further, posterior.labels)
  end
  if options.save then posterior:save(options.save) end
  say("\n" .. tostring(posterior))
  return posterior
end

return dirichlet
