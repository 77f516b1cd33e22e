local bench = require "bench"
local dpwb = require "dpwb"
local inputs = require "inputs"
local report = require "report"

local LONE = { "mclust:VVV", "mclust:VVI", "teigen:UUUU", "pgmm:UUU" }

---The least CPU time of a few calls, which other programs disturb less than they do the clock.
---@param work function
---@param x dpwb.Frame
---@param options table
---@return number seconds
local function cpu_time(work, x, options)
  local best = math.huge
  bench.time(function()
    -- A frame of its own, since fits of one frame share their set-up.
    local fresh, start = x:select(x:names()), os.clock()
    work(fresh, options)
    best = math.min(best, os.clock() - start)
  end)
  return best
end

---@param title string
---@param work function
---@param x dpwb.Frame
---@param options table
local function compare(title, work, x, options)
  options.seed = bench.options.seed
  local plain = cpu_time(work, x, options)
  options.transform = "power"
  report.add {
    work = ("%s, %s"):format(title, inputs.shape(x)),
    ours = cpu_time(work, x, options),
    against = "the plain fit",
    theirs = plain,
    kind = "cost",
    must = 3,
  }
end

---@param value number
---@return number
local function skewed(value)
  return math.exp(value / 5)
end

---@type bench.Case
return {
  summary = "Learning a power for each column, in CPU time on one thread.",
  run = function()
    local wine = dpwb.data.example("wine"):drop "Class"
    local large = inputs.changed(inputs.overlapping(bench.size(200000, 2000), 10, 5).x, skewed)
    for _, model in ipairs(bench.size(LONE, { LONE[1] })) do
      local factors = model:find "pgmm" and 2 or nil
      compare(model, dpwb.mixture.fit, wine, { model = model, groups = 3, factors = factors })
      compare(model, dpwb.mixture.fit, large, { model = model, groups = 5, factors = factors })
    end
    local groups = dpwb.range(1, bench.size(9, 2))
    local middle = inputs.changed(inputs.overlapping(bench.size(20000, 300), 6, 4).x, skewed)
    for _, x in ipairs { dpwb.data.example("iris"):drop "Class", wine, middle } do
      compare("the mclust grid", dpwb.mixture.grid, x, { groups = groups })
    end
  end,
}
