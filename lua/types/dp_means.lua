---@meta dpwb.native.dp_means

local dp_means = {}

---The sequential algorithm, and then `options.starts` searches if that is set.
---@param data dpwb.Data
---@param options table
---@return table
function dp_means.fit(data, options) end

---The last distance above 0 in this many rounds of farthest-first traversal, or else 0.
---@param data dpwb.Data
---@param options {metric: string}
---@param rounds integer
---@return number
function dp_means.farthest_distance(data, options, rounds) end

---The lowest cost found for each cluster count from `first` to `last`, indexed by the count.
---@param data dpwb.Data
---@param options {metric: string, seed?: integer}
---@param first integer
---@param last integer
---@return table<integer, number>
function dp_means.least_costs(data, options, first, last) end

---@param data dpwb.Data
---@param options {metric: string}
---@param centers dpwb.Sequence a native matrix
---@return dpwb.Sequence labels
---@return dpwb.Sequence distances
function dp_means.predict(data, options, centers) end

return dp_means
