---@meta dpwb.native.search

-- Sizes and the ranges of codes are trusted: lua/dpwb/mixture checks them.
local search = {}

---@type number
search.SAME_OPTIMUM = nil

---Its values are NaN for the parameters that are free.
---@class dpwb.NativeHeld: dpwb.NativeMixture
---@field count integer how many fewer parameters the model has
---@field ordered integer the values tell so many of the first groups from the others

---With labels, a posterior or a warm start a model runs once. Either all requests of a search have
---one of these or none has, apart from hints.
---@class dpwb.NativeRequest: dpwb.NativeModel
---@field labels? dpwb.Sequence codes; a missing one leaves its row out of the first step
---@field posterior? dpwb.Sequence numbers, row by row
---@field warm_start? dpwb.NativeMixture
---@field prior? dpwb.NativePrior
---@field held? dpwb.NativeHeld
---@field is_hint? boolean the warm start is an earlier optimum, there for its neighbours' sake
---@field is_resumed? boolean the warm start is the model's own unfinished fit

---The fields from `parameter_count` on are there if the fit has a score.
---@class dpwb.NativeAnswer
---@field status string
---@field starts integer
---@field why? string of a refusal that is not the engine's
---@field column? integer the one to blame
---@field needed? integer rows
---@field parameter_count? integer
---@field hits? integer
---@field loglik? number in standardized units, as the trace is
---@field headroom? number what an unfinished fit may yet gain
---@field log_certainty? number
---@field entropy? number
---@field is_restrained? boolean
---@field trace? dpwb.Sequence
---@field values? dpwb.Sequence

---@param data dpwb.Training
---@param requests dpwb.NativeRequest[]
---@param options table starts, is_thorough, finishes_few, seed, tolerance, max_iterations, accelerate and on_iteration
---@param earlier_summary? userdata of the same data, which serves again if it can
---@return userdata summary which refers to the data
---@return dpwb.NativeAnswer[]
---@return number count of the rows, for the criteria
function search.run(data, requests, options, earlier_summary) end

return search
