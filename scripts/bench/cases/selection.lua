local bench = require "bench"
local contest = require "contest"
local dpwb = require "dpwb"
local peers = require "peers"
local report = require "report"

---Stepwise searches part ways at the first better optimum, so the check is on the peer's columns:
---there dpwb must reach the BIC of the peer's final model.
---@param row bench.Row
---@param x dpwb.Frame
---@param groups integer[]
---@param chosen string[] by dpwb
---@param result table
local function judge(row, x, groups, chosen, result)
  local names, shared = {}, 0
  for position in tostring(result.columns):gmatch "%d+" do
    table.insert(names, x:names()[tonumber(position)])
    for _, name in ipairs(chosen) do
      shared = shared + (name == names[#names] and 1 or 0)
    end
  end
  local grid = dpwb.mixture.grid(x:select(names), { groups = groups, standardize = false })
  contest.judge(row, grid:best("bic").bic, result)
  row.answer = ("%s on its %d columns; %d of them among dpwb's %d"):format(
    row.answer,
    #names,
    shared,
    #chosen
  )
end

---@type bench.Case
return {
  summary = "Forward, greedy variable selection with G ≤ 5, on two threads.",
  run = function()
    local x, groups = dpwb.data.example("wine"):numeric(), dpwb.range(1, bench.size(5, 2))
    x = x:select(bench.size(x:names(), { "Flavanoids", "Proline", "Ash" }))
    local seconds, selection = bench.time_on(2, function()
      return dpwb.mixture.select_variables(x, { groups = groups })
    end)
    local result = peers.clustvarsel:run("select", { x = x, groups = #groups }, 2)
    local row =
      { work = "wine", ours = seconds, against = peers.clustvarsel.name, must = 10, aim = 40 }
    if result then judge(row, x, groups, selection.variables, result) end
    report.add(row)
  end,
}
