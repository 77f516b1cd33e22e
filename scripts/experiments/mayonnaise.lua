-- Which oil was a mayonnaise made with, by its near-infrared spectrum? And would an oil that the
-- model never saw be noticed?
--   dpwb run mayonnaise.lua
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local report = require "report"
local schema = require "dpwb.schema"
local shared = require "dpwb.mixture.options"

local OILS = { "oil1", "oil2", "oil3", "oil4", "oil5", "oil6" }
local REPLICATES, LEVEL = 3, 0.01

local figure, options = require "figures" {
  {
    "models",
    schema.list(schema.string),
    "The pgmm models: CCC and CCU.",
    default = { "CCC", "CCU" },
  },
  { "factors", schema.list(shared.FACTORS), "The numbers of factors; by default BIC's range." },
  {
    "unseen",
    schema.list(schema.choice(OILS)),
    "The oils to leave out, in turn: all.",
    default = OILS,
  },
}

---Hides every third sample of each oil, with all its replicates, lest one vouch for another.
---@param frame dpwb.Frame
---@return dpwb.Frame
local function with_known(frame)
  local rows_of = {}
  return frame:with("Known", function(row)
    rows_of[row.Class] = (rows_of[row.Class] or -1) + 1
    return rows_of[row.Class] // REPLICATES % 3 ~= 2 and row.Class
  end)
end

---@param frame dpwb.Frame
---@param settings table
---@return dpwb.Grid
local function learn(frame, settings)
  settings.family, settings.known = "pgmm", frame:column "Known"
  return dpwb.mixture.grid(frame:numeric(), settings)
end

---@param fit dpwb.Fit
---@param frame dpwb.Frame
---@return string
local function flagged(fit, frame)
  local count = 0
  for _, typicality in ipairs(fit:predict(frame).typicality) do
    count = count + (typicality < LEVEL and 1 or 0)
  end
  return ("%d of %d"):format(count, #frame)
end

local spectra = with_known(dpwb.data.example "mayonnaise")

report.heading "Six oils, with a third of the labels hidden"
local grid = learn(spectra, { models = options.models, factors = options.factors })
local fit = grid:best()
print(fit)
local hidden = spectra:with("Found", fit.labels):filter(function(row)
  return not row.Known
end)
local truth, found = hidden:column "Class", hidden:column "Found"
print(
  ("\nOf %d hidden spectra, %.1f%% get their oil (down: the truth; across: the label)"):format(
    #hidden,
    100 * dpwb.metrics.accuracy(truth, found)
  )
)
print(dpwb.metrics.confusion(truth, found))
figure("mayonnaise-profiles", function()
  return dpwb.plot.profiles(fit)
end)

report.heading "An oil that the model never saw"
print "The same model learns from the labelled spectra of the five other oils."
print(("A spectrum is flagged if its typicality is below %g."):format(LEVEL))
local trials = {}
for k, oil in ipairs(options.unseen) do
  local parts = {}
  for _, part in ipairs { "unseen", "labelled", "genuine" } do
    parts[part] = spectra:filter(function(row)
      return part == (row.Class == oil and "unseen" or row.Known and "labelled" or "genuine")
    end)
  end
  local five = learn(parts.labelled, { models = fit.model, factors = fit.factors }):best()
  trials[k] =
    { oil = oil, unseen = flagged(five, parts.unseen), genuine = flagged(five, parts.genuine) }
end
print(report.table(trials, {
  { "unseen oil", "oil" },
  { "its spectra flagged", "unseen" },
  { "held-out genuine spectra flagged", "genuine" },
}))
