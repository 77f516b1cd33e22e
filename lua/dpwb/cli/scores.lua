-- dpwb predict --truth: how a model did on a batch whose classes are known.
local classes = require "dpwb.cli.classes"
local dpwb = require "dpwb"
local lists = require "dpwb.lists"
local rates = require "dpwb.classify.rates"
local text = require "dpwb.text"
local verdicts = require "dpwb.mixture.verdicts"

local scores = {}

---@class dpwb.Tally
---@field counts number[][] of the rows of each of the model's classes with each label
---@field rows table<boolean, integer> by whether their class is one of the model's
---@field rejected table<boolean, integer> the same
---@field truths string[]
---@field outcomes string[] a row's label, unless it was rejected

---Classes and labels are compared as text, since a file may have either as numbers.
---@param names dpwb.Label[]
---@param truth dpwb.Sequence
---@param labels dpwb.Sequence
---@param found dpwb.Sequence? the verdicts
---@return dpwb.Tally
local function tally(names, truth, labels, found)
  local position = {}
  for g, name in ipairs(names) do
    position[tostring(name)] = g
  end
  local self = { counts = rates.no_counts(#names), truths = {}, outcomes = {} }
  self.rows, self.rejected = { [true] = 0, [false] = 0 }, { [true] = 0, [false] = 0 }
  for i, class in ipairs(truth) do
    local verdict, label = found and found[i], tostring(labels[i])
    if class and verdict ~= verdicts.EMPTY then
      local g, h = position[tostring(class)], position[label]
      local is_rejected = verdict == verdicts.ATYPICAL or not h
      if g and h then self.counts[g][h] = self.counts[g][h] + 1 end
      self.rows[g ~= nil] = self.rows[g ~= nil] + 1
      if is_rejected then self.rejected[g ~= nil] = self.rejected[g ~= nil] + 1 end
      table.insert(self.truths, tostring(class))
      table.insert(self.outcomes, is_rejected and verdicts.ATYPICAL or label)
    end
  end
  return self
end

---@param self dpwb.Tally
---@param is_genuine boolean
---@return string?
local function rejection_line(self, is_genuine)
  local rows, rejected = self.rows[is_genuine], self.rejected[is_genuine]
  if rows == 0 then return nil end
  local line = "Rejected: %d of %s of %s (%.1f%%)"
  local kind = is_genuine and "the model's classes" or "other classes"
  return line:format(rejected, text.count(rows, "row"), kind, 100 * rejected / rows)
end

---@param names dpwb.Label[]? the model's classes; a clustering has none
---@param truth dpwb.Sequence
---@param labels dpwb.Sequence
---@param found dpwb.Sequence? the verdicts
---@return string
function scores.report(names, truth, labels, found)
  if not names then return classes.comparison(labels, truth) end
  local self = tally(names, truth, labels, found)
  if not self.truths[1] then return "No row has both a truth and a cell, so none is scored." end
  local lines = { "The truth (down) against the verdicts" }
  table.insert(lines, tostring(dpwb.metrics.confusion(self.truths, self.outcomes)))
  lists.extend(lines, { rejection_line(self, true) })
  lists.extend(lines, { rejection_line(self, false) })
  if #names > 1 and self.rows[true] > 0 then
    table.insert(lines, "\nThe labels of the rows of the model's classes, rejected or not")
    table.insert(lines, rates.sentence(rates.overall(self.counts), self.rows[true]))
    table.insert(lines, rates.table(rates.by_class(self.counts, names)))
  end
  return table.concat(lines, "\n")
end

---The figures of that report. The accuracy is that on the rows of the model's classes.
---@param names dpwb.Label[]?
---@param truth dpwb.Sequence
---@param labels dpwb.Sequence
---@param found dpwb.Sequence?
---@return dpwb.Agreement
function scores.agreement(names, truth, labels, found)
  local own = classes.agreement(labels, truth)
  own.accuracy = names and rates.overall(tally(names, truth, labels, found).counts)
  return own
end

return scores
