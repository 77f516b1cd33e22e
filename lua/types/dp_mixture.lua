---@meta dpwb.native.dp_mixture

---@class dpwb.native.dp_mixture
---@field MOST_FACTORS integer of a cluster
---@field PILOT_ROWS integer that the variational method searches first
local dp_mixture = {}

---Two mixtures of Student's t, packed as native numbers.
---@class dpwb.dp.Predictive
---@field is_dense boolean
---@field membership dpwb.Sequence one component for each cluster of the point estimate
---@field density dpwb.Sequence

---If the data is largely repeats, the number of each row among the distinct ones.
---@param data dpwb.Data
---@return dpwb.Sequence?
function dp_mixture.repeats(data) end

---Either method's result holds `wild_column` and `wild_value`, in place of a
---fit if there is such a column. A diagonal covariance comes as its variances.
---@param data dpwb.Data
---@param options table
---@return table
function dp_mixture.sample(data, options) end

---Its result has a `mixture` and `mixtures` in place of components and predictive densities.
---@param rows dpwb.Data
---@param options table
---@param model dpwb.NativeModel
---@return table
function dp_mixture.sample_blocked(rows, options, model) end

---Lists a pilot for each of the options' `kappas`, or one for the default.
---@param rows dpwb.Data
---@param options table
---@param model dpwb.NativeModel
---@return table
function dp_mixture.run_pilots(rows, options, model) end

---@param data dpwb.Data
---@param options table
---@return table
function dp_mixture.approximate(data, options) end

---Its result has a `mixture` and a `predictive` one, and its bounds are those of the z-scores.
---@param rows dpwb.Data
---@param options table
---@param model dpwb.NativeModel
---@return table
function dp_mixture.approximate_modal(rows, options, model) end

---@param data dpwb.Data
---@param predictive dpwb.dp.Predictive
---@return dpwb.Sequence labels
---@return dpwb.Sequence posterior
function dp_mixture.memberships(data, predictive) end

---@param data dpwb.Data
---@param predictive dpwb.dp.Predictive
---@return dpwb.Sequence
function dp_mixture.log_density(data, predictive) end

---The co-clustering of the chosen rows, from sampled partitions of `rows` rows.
---@param draws string
---@param rows integer
---@param chosen integer[]
---@return dpwb.Sequence
function dp_mixture.coclustering_from_draws(draws, rows, chosen) end

---The same from a matrix of independent memberships.
---@param posterior dpwb.Sequence
---@param chosen integer[]
---@return dpwb.Sequence
function dp_mixture.coclustering_from_memberships(posterior, chosen) end

return dp_mixture
