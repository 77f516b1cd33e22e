-- From near-infrared spectra to verdicts. Which oil was a mayonnaise made with? Would an oil that
-- the classifier never saw be noticed? And is a mayonnaise that claims one oil genuine?
--   dpwb run mayonnaise.lua [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"
local report = require "report"
local schema = require "dpwb.schema"

local OILS = { "oil1", "oil2", "oil3", "oil4", "oil5", "oil6" }
local GENUINE = "oil1" -- the one with the most samples
local REPLICATES, LEVEL = 3, 0.05

local figure, options = require "figures" {
  {
    "unseen",
    schema.list(schema.choice(OILS)),
    "The oils to leave out, in turn: all.",
    default = OILS,
  },
  { "preprocess", schema.string, 'Steps such as "snv,savgol:11:2:1"; by default they are chosen.' },
}

---Names each sample, and sets aside every third of each oil with all its replicates.
---@param frame dpwb.Frame
---@return dpwb.Frame learning
---@return dpwb.Frame batch
local function set_aside(frame)
  local rows_of, is_new = {}, {}
  frame = frame:with("Sample", function(row, i)
    rows_of[row.Class] = (rows_of[row.Class] or -1) + 1
    is_new[i] = rows_of[row.Class] // REPLICATES % 3 == 2
    return "S" .. (i - 1) // REPLICATES + 1
  end)
  local function part(is_wanted)
    return frame:filter(function(_, i)
      return is_new[i] == is_wanted
    end)
  end
  return part(false), part(true)
end

---@param frame dpwb.Frame
---@param oil string
---@param is_wanted boolean false for all the other oils
---@return dpwb.Frame
local function of_oil(frame, oil, is_wanted)
  return frame:filter(function(row)
    return (row.Class == oil) == is_wanted
  end)
end

---@param frame dpwb.Frame
---@return dpwb.Classifier
local function learn(frame)
  local settings = { sample = frame:column "Sample", preprocess = options.preprocess }
  return dpwb.classify(frame:numeric(), frame:column "Class", settings)
end

---@param rule dpwb.Classifier
---@param frame dpwb.Frame
---@return string
local function rejected(rule, frame)
  local count = 0
  for _, typicality in ipairs(rule:predict(frame).typicality) do
    count = count + (typicality < LEVEL and 1 or 0)
  end
  return ("%d of %d"):format(count, #frame)
end

local spectra = dpwb.data.example "mayonnaise"
local learning, batch = set_aside(spectra)
figure("mayonnaise-spectra", function()
  return dpwb.plot.spectra(learning, { color = "Class", preprocess = "snv" })
end)

report.heading "Six oils, from two thirds of the samples"
local learned = learn(learning)
print(learned)

report.heading "The other third, by the saved classifier"
local path = os.tmpname()
learned:save(path)
local rule = dpwb.mixture.load(path)
os.remove(path)
local truth, labels = batch:column "Class", rule:predict(batch).labels
local line = "Of %d new spectra, %.1f%% get their oil (down: the truth; across: the label)"
print(line:format(#batch, 100 * dpwb.metrics.accuracy(truth, labels)))
print(dpwb.metrics.confusion(truth, labels))
for _, kind in ipairs { "principal", "discriminant" } do
  figure("mayonnaise-" .. kind, function()
    return dpwb.plot.directions(rule, learning, { kind = kind, color = "Class", new = batch })
  end)
end

report.heading "An oil that the classifier never saw"
print(('It learns the five others. A spectrum is "none of these" at a level of %g.'):format(LEVEL))
local trials = {}
for k, oil in ipairs(options.unseen) do
  local five = learn(of_oil(learning, oil, false))
  trials[k] = { oil = oil, unseen = rejected(five, of_oil(spectra, oil, true)) }
  trials[k].genuine = rejected(five, of_oil(batch, oil, false))
end
print(report.table(trials, {
  { "unseen oil", "oil" },
  { "its spectra rejected", "unseen" },
  { "new genuine spectra rejected", "genuine" },
}))

report.heading(("Is it %s? One class alone"):format(GENUINE))
local guard = learn(of_oil(learning, GENUINE, true))
print(guard)
local foreign = of_oil(batch, GENUINE, false)
print(("\nRejected: %s new genuine spectra,"):format(rejected(guard, of_oil(batch, GENUINE, true))))
print(("and %s with another oil. One of each sample:"):format(rejected(guard, foreign)))
local firsts = batch:take(dpwb.range(1, #batch, REPLICATES))
local found = guard:predict(firsts, { level = LEVEL })
print(firsts:select("Sample", "Class"):with("verdict", found.verdicts):with("off", found.off))
figure("mayonnaise-distances", function()
  return dpwb.plot.distances(guard, batch, { color = "Class", level = LEVEL })
end)
