---@meta dpwb.native.cluster

-- Lengths and the ranges of codes are trusted: lua/dpwb/cluster makes them, and keeps them private.
local cluster = {}

---@class dpwb.Partition
---@field labels dpwb.Sequence codes
---@field groups integer
---@field weight? number of a voter

---Step s joins cluster from[s] to to[s]. losses[s] is the loss before it, times the rows.
---@class dpwb.MergePath
---@field from dpwb.Sequence
---@field to dpwb.Sequence
---@field losses dpwb.Sequence

---@param voters dpwb.Partition[]
---@param starts dpwb.Partition[]
---@return dpwb.MergePath[]
function cluster.merge(voters, starts) end

---For each row, the share of the voters' company for it that is in its group of the estimate.
---@param voters dpwb.Partition[]
---@param estimate dpwb.Partition
---@return dpwb.Sequence
function cluster.support(voters, estimate) end

---A row with a plain number outside these is wild. Both are native numbers, in the data's units.
---@class dpwb.Limits
---@field low dpwb.Sequence
---@field high dpwb.Sequence

---The rows' weights, with 0 for the wild ones.
---@param data dpwb.Data
---@param limits dpwb.Limits
---@return dpwb.Sequence
---@return boolean is_any_wild
function cluster.within(data, limits) end

---The outliers count as one more group, and the last.
---@class dpwb.Grouping: dpwb.Limits
---@field groups integer
---@field group_of integer[] for each component
---@field has_outliers boolean whether they have a column of the posterior
---@field names dpwb.Label[]

---@param data dpwb.Data
---@param posterior dpwb.Sequence of the components
---@param grouping dpwb.Grouping
---@return {labels: dpwb.Sequence, posterior: dpwb.Sequence, sizes: dpwb.Sequence}
function cluster.assign(data, posterior, grouping) end

---A start with one more group, which is a clump of rows that the mixture does not explain; or nothing.
---@param data dpwb.Training
---@param mixture dpwb.NativeMixture
---@param options {seed?: integer}
---@return dpwb.Sequence? labels
---@return dpwb.Sequence members 1 for a row in the clump, and 0 for any other
function cluster.clump(data, mixture, options) end

return cluster
