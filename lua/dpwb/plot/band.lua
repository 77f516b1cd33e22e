-- A credible band of a DP mixture's density in one column, from the draws of the mixture.
local lists = require "dpwb.lists"
local margins = require "dpwb.plot.margins"
local palette = require "dpwb.plot.palette"

local band = {}

local TAIL = 0.025
local STYLE = { color = "#707070", mark = palette.CIRCLE, dash = 2, symbol = ":" }

---Adds a line for each edge. It holds at each point, not for the whole curve at once.
---@param figure dpwb.plot.Figure
---@param draws dpwb.Fit[]
---@param name string
---@param x number[]
function band.add(figure, draws, name, x)
  local curves, lower, upper = {}, {}, {}
  for d, draw in ipairs(draws) do
    curves[d] = margins.log_densities(draw, { [name] = x })
  end
  local beyond = math.floor(TAIL * #draws)
  for i in ipairs(x) do
    local heights = {}
    for d, curve in ipairs(curves) do
      heights[d] = math.exp(curve[i])
    end
    heights = lists.sorted(heights)
    lower[i], upper[i] = heights[1 + beyond], heights[#draws - beyond]
  end
  for _, y in ipairs { lower, upper } do
    table.insert(figure.panels[1].layers, { kind = "line", x = x, y = y, style = STYLE })
  end
  table.insert(
    figure.legend,
    { name = "95% band", style = STYLE, has_line = true, has_mark = false }
  )
end

return band
