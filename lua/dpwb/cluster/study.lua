-- A table made ready for clustering: its measurements, its wild rows, and the rows to search on.
local Frame = require "dpwb.data.frame"
local chain = require "dpwb.preprocess.chain"
local choice = require "dpwb.cluster.columns"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local lists = require "dpwb.lists"
local marginal = require "dpwb.mixture.marginal"
local native = require "dpwb.native.cluster"
local one_group = require "dpwb.mixture.one_group"
local sampling = require "dpwb.data.sampling"
local search = require "dpwb.mixture.search"
local sequence = require "dpwb.native.sequence"
local shared = require "dpwb.mixture.options"
local training = require "dpwb.mixture.training"
local wild = require "dpwb.cluster.wild"

local study = {}

study.IDLE = "constant in nearly all rows"
local DEPENDENT = "given by the other columns"

---@class dpwb.ClusterStudy
---@field options table the user's
---@field left_out dpwb.LeftOut[]
---@field inputs string[]? the columns that go into the steps, if there are any
---@field given string[]? what the positions of a matrix stand for, if not the columns that are used
---@field steps dpwb.Step[]
---@field data dpwb.Training of all the rows
---@field limits dpwb.Limits
---@field sample dpwb.Sample without the wild rows
---@field frame dpwb.Frame the sample's rows
---@field fitting table the options of a search of those
---@field curves table<string, dpwb.Curve[]> a power for "all" columns, and for those where it "pays"
---@field test? dpwb.GroupTest
---@field poll? dpwb.Poll

---@param frame dpwb.Frame
---@param options table
---@return dpwb.ColumnWishes
local function wishes_of(frame, options)
  local wishes = shared.with(options, { reasons = {}, is_explicit = options.columns ~= nil })
  if not options.columns then return wishes end
  local wanted = frame:select(options.columns)
  for _, name in ipairs(frame._names) do
    wishes.reasons[name] = not wanted._positions[name] and "not asked for" or nil
  end
  return wishes
end

---@param self dpwb.ClusterStudy
---@param used dpwb.Frame
---@return dpwb.Frame
local function preprocess(self, used)
  if not self.steps[1] then return used end
  local weights = self.options.row_weights
  weights = weights and training.checked_weights(weights, #used)
  local steps, data = chain.fit(self.steps, input.numeric(used), weights)
  self.steps, self.inputs = steps, used:names()
  local result = used:_derive(data.names, data.columns, #used)
  return result:select((choice.settle(result, { is_explicit = true })))
end

---The engine's columns, on some rows.
---@param data dpwb.Training
---@param rows integer[]
---@return dpwb.Data
local function engine_rows(data, rows)
  local names = {}
  for j in ipairs(data.columns) do
    names[j] = tostring(j)
  end
  return { columns = sampling.take(Frame.new(names, data.columns), rows)._columns, rows = #rows }
end

---@param sample dpwb.Sample
---@param tame dpwb.Sequence 0 for a wild row
---@return dpwb.Sample
local function without_wild(sample, tame)
  local kept = { rows = {}, weights = sample.weights and {}, is_all = sample.is_all }
  for k, row in ipairs(sample.rows) do
    if tame[k] > 0 then table.insert(kept.rows, row) end
    if tame[k] > 0 and kept.weights then table.insert(kept.weights, sample.weights[k]) end
  end
  return kept
end

---The columns that tell nothing on these rows, since they vary only in others.
---@param data dpwb.Training
---@param rows integer[]
---@return string[]
local function idle_columns(data, rows)
  local names = {}
  for j, own in ipairs(input.moments(engine_rows(data, rows))) do
    local other = data.others[j - #data.names]
    local is_idle = own.count == 0 or not other and own.variance == 0
    if is_idle then table.insert(names, other and other.name or data.names[j]) end
  end
  return lists.distinct(names)
end

---@param self dpwb.ClusterStudy
---@param frame dpwb.Frame
---@param changes table
---@return dpwb.Training
local function train(self, frame, changes)
  local kinds = choice.kinds(frame, self.options, self.left_out)
  return training.new(frame, shared.with(shared.with(search.QUICK, kinds), changes))
end

---The columns that follow from the others. Beside a wild row, any would seem to.
---@param self dpwb.ClusterStudy
---@param frame dpwb.Frame
---@return string[]
local function dependent_columns(self, frame)
  local tame, is_any_wild = native.within(self.data, self.limits)
  local kept = train(self, frame, { row_weights = is_any_wild and tame or self.data.weights }).order
  return frame:drop(kept):names()
end

---Sets the data, the limits and the sample, and leaves out the columns that tell nothing there.
---@param self dpwb.ClusterStudy
---@param frame dpwb.Frame
local function choose_rows(self, frame)
  local options = { heaps = true, keeps_columns = true, row_weights = self.options.row_weights }
  local data = train(self, frame, options)
  local drawn = sampling.draw(data.rows, data.weights, self.options.seed)
  local cells = engine_rows(data, drawn.rows)
  self.data, self.limits = data, wild.limits(lists.first(cells.columns, #data.names))
  self.sample = without_wild(drawn, (native.within(cells, self.limits)))
  local idle = idle_columns(data, self.sample.rows)
  if #idle == #frame._names then fail "every column is constant in nearly all rows" end
  local gone = idle[1] and idle or dependent_columns(self, frame)
  for _, name in ipairs(gone) do
    table.insert(self.left_out, { name = name, reason = idle[1] and study.IDLE or DEPENDENT })
  end
  if gone[1] then choose_rows(self, frame:drop(gone)) end
end

---@param self dpwb.ClusterStudy
---@return table<string, dpwb.Curve[]>
local function find_curves(self)
  local weights = self.fitting.row_weights
  local numbers = lists.first(engine_rows(self.data, self.sample.rows).columns, #self.data.names)
  local all = one_group.curves(numbers, weights)
  return { all = all, pays = all and marginal.that_pay(all, numbers, weights) }
end

---@param frame dpwb.Frame
---@param options table
---@return dpwb.ClusterStudy
function study.new(frame, options)
  if #frame < 2 then fail("clustering needs at least 2 rows, and the data has %d", #frame) end
  local used, left_out = choice.settle(frame, wishes_of(frame, options))
  if not used[1] then
    fail("the data has no column of measurements\n%s", table.concat(choice.lines(left_out), "\n"))
  end
  local self = { options = options, left_out = left_out, steps = chain.parse(options.preprocess) }
  choose_rows(self, preprocess(self, frame:select(used)))
  self.frame = sampling.take(self.data.source, self.sample.rows)
  self.fitting = shared.with(search.QUICK, {
    others = self.data.others,
    keeps_columns = true,
    row_weights = self.sample.weights and sequence.numbers(self.sample.weights),
    starts = options.starts,
    seed = options.seed,
  })
  self.given = not self.inputs and #self.data.order < #frame._names and frame:names()
    or self.data.given
  self.curves = find_curves(self)
  return self
end

return study
