-- clusters:votes, the table of the cells that voted.
local Grid = require "dpwb.mixture.grid"
local answer = require "dpwb.cluster.answer"
local fail = require "dpwb.fail"
local topics = require "dpwb.topics"

---@class dpwb.Clusters
local Clusters = require "dpwb.cluster.object"

---@param options? dpwb.ClusteringVotesOptions
---@return dpwb.Frame
function Clusters:votes(options)
  if not self._work then fail "a loaded model does not have the cells that voted" end
  local poll, weights, joined = answer.poll(self._work.study), {}, nil
  for _, voter in ipairs(poll.voters) do
    weights[voter.cell] = voter.weight
  end
  for _, panel in ipairs(poll.panels) do
    local votes = {}
    for k, cell in ipairs(panel.cells) do
      votes[k] = weights[cell] or 0
    end
    local own = Grid.new(panel)
      :frame(options --[[@as table]])
      :with("transform", panel.data.curves and "power" or "none")
    own = own:with("vote", votes)
    joined = joined and joined:append(own) or own
  end
  return joined
end

topics.describe_method(Clusters, {
  name = "clustering:votes",
  call = "(options)",
  options = topics.of[Grid.frame].options,
  summary = "Every cell of the panels as in grid:frame, with its transform and its share of the vote.",
  returns = "a frame",
  example = [[
local votes = dpwb.cluster(dpwb.data.example "faithful"):votes()
print(votes:sort("vote", { descending = true }):select { "model", "transform", "groups", "vote" })]],
})
