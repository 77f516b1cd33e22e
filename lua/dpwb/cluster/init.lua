-- dpwb.cluster
local Clusters = require "dpwb.cluster.object"
local chain = require "dpwb.preprocess.chain"
local input = require "dpwb.data.input"
local kinds = require "dpwb.mixture.kinds"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"
local shared = require "dpwb.mixture.options"
local spelling = require "dpwb.spelling"
local topics = require "dpwb.topics"

require "dpwb.cluster.saved"
require "dpwb.cluster.show"
require "dpwb.cluster.votes"
require "dpwb.mixture.stored"

local KINDS = schema.new(kinds.options).by_name

local OPTIONS = schema.new {
  {
    "groups",
    schema.list(shared.GROUPS),
    "The number of groups, or a list of those that will do. By default, any.",
  },
  {
    "columns",
    schema.list(schema.string),
    "The columns to use, whatever their names or values suggest. By default, all that may be "
      .. "measurements.",
  },
  KINDS.categorical,
  KINDS.counts,
  KINDS.continuous,
  chain.option,
  shared.row_weights,
  {
    "family",
    shared.FAMILIES,
    "The families that vote, each with and without powers. By default, those that suit the data.",
  },
  {
    "starts",
    shared.starts[2],
    "The effort of each search. More finds higher likelihoods, and seldom truer groups.",
    default = 1,
  },
  schema.seed,
}

---@param x dpwb.Frame|dpwb.Sequence
---@param options? dpwb.ClusterOptions
---@return dpwb.Clusters
local function cluster(x, options)
  local checked = OPTIONS:check(options)
  checked.seed = checked.seed or session.seed()
  checked.row_weights = checked.row_weights
    and input.numbers(checked.row_weights, spelling.option "row_weights")
  return Clusters.new { frame = input.frame(x), options = checked }
end

topics.describe(cluster, {
  name = "cluster",
  call = "(x, options)",
  summary = "Finds the groups in a table, and makes every choice itself.",
  details = "It leaves out the columns that are no measurements, names the wild rows, tests for one "
    .. "group, and takes the vote of several hundred mixtures. Text is left out unless the option categorical "
    .. "names it or there are no numbers. Cells may be missing.",
  options = OPTIONS,
  returns = "a clustering",
  example = 'print(dpwb.cluster(dpwb.data.example "wine"))',
})

return cluster
