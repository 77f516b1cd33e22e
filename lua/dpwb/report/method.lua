-- Gives a result type its method `report`, whose code loads when it is first called.
local schema = require "dpwb.schema"
local topics = require "dpwb.topics"

local OPTIONS = schema.new { { "title", schema.string, "The page's heading." } }

---@param class table
---@param making string an example's expression for a result
local function add_report(class, making)
  function class.report(result, path, options)
    require("dpwb.report").write(result, path, OPTIONS:check(options))
  end
  topics.describe_method(class, {
    name = topics.of[class].name .. ":report",
    call = "(path, options)",
    summary = "Writes one HTML file to send to a colleague: the answer in words, figures and tables.",
    details = "It also tells what was left out, and how to repeat the run. The page has no script and "
      .. "fetches nothing. Its figures need gnuplot, and show single rows unless the result was loaded.",
    options = OPTIONS,
    example = ('local iris = dpwb.data.example "iris"\n%s:report "iris.html"'):format(making),
  })
end

return add_report
