---@meta dpwb.native.classify

local classify = {}

---Rows with `weights`, and `known` codes below `known_classes`.
---@alias dpwb.Labelled table

---@class dpwb.Ballot
---@field priors dpwb.Sequence native numbers, one for each class
---@field doubt number so much of every posterior is the prior

---@class dpwb.Election
---@field powers dpwb.Sequence each candidate's inverse temperature
---@field losses dpwb.Sequence
---@field accuracies dpwb.Sequence
---@field seats integer[] the chosen candidates; one may come several times
---@field posterior dpwb.Sequence of each row, by a committee that was chosen without its fold
---@field labels dpwb.Sequence the same, as positions among the classes

---Each known component's weight, mean and scatter.
---@param data dpwb.Labelled
---@return dpwb.Sequence
function classify.scatters(data) end

---@param model dpwb.NativeModel with full covariances
---@param scatters dpwb.Sequence
---@param columns integer of the scatters
---@param shrinkage {own: number, ridge: number, df?: number}
---@return dpwb.Sequence values
---@return number variance that the ridge adds
function classify.estimate(model, scatters, columns, shrinkage) end

---@param data dpwb.Labelled
---@param options {parts: integer, seed?: integer}
---@return dpwb.Sequence codes of the rows' components
---@return integer[] class_of each component
function classify.subclasses(data, options) end

---log(posterior / prior) of each class, row by row.
---@param ballot dpwb.Ballot
---@param posterior dpwb.Sequence a native matrix, of the components
---@param class_of integer[]
---@return dpwb.Sequence
function classify.class_logs(ballot, posterior, class_of) end

---@param ballot dpwb.Ballot
---@param rows integer
---@param members {logs: dpwb.Sequence, power: number, share: number}[]
---@return dpwb.Sequence posterior
---@return dpwb.Sequence labels as positions among the classes
function classify.vote(ballot, rows, members) end

---@param ballot dpwb.Ballot
---@param truth integer[] of the held-out rows, fold after fold
---@param weights dpwb.Sequence
---@param ends integer[] each fold's last position among them
---@param logs dpwb.Sequence[][] for each candidate and fold
---@return dpwb.Election
function classify.elect(ballot, truth, weights, ends, logs) end

---The mean of `count` numbers that come in pieces, without the lowest fraction of them.
---@param pieces dpwb.Sequence[]
---@param count integer
---@param fraction number
---@return number
function classify.trimmed_mean(pieces, count, fraction) end

---Tail probabilities, widened for having been estimated from so many samples.
---@param tails dpwb.Sequence
---@param samples number
---@return dpwb.Sequence
function classify.allow(tails, samples) end

return classify
