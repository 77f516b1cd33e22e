-- A result as one HTML file.
local files = require "dpwb.files"
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local recipe = require "dpwb.report.recipe"
local schema = require "dpwb.schema"

local report = {}

---What the caller knows beyond the result.
---@class dpwb.report.Run
---@field title? string
---@field source? string the name of the data's file
---@field used? string[] the columns that were taken from it
---@field rows? dpwb.Frame those columns, for a result that keeps no rows
---@field weights? dpwb.Sequence of the rows
---@field remarks? string[] on how that was read, and what was left out of it
---@field grid? dpwb.Grid that a fit has won
---@field criterion? string by which
---@field comparison? string with the true classes

---@class dpwb.report.Parts
---@field title string
---@field answer dpwb.Content
---@field figures dpwb.Content
---@field tables dpwb.Content
---@field method dpwb.Content
---@field left_out string[]
---@field columns string[]
---@field call? dpwb.report.Call unless the result has no rows

local WRITERS = {
  ["dpwb.Fit"] = "dpwb.report.fit",
  ["dpwb.Clusters"] = "dpwb.report.clusters",
  ["dpwb.Classifier"] = "dpwb.report.classifier",
  ["dpwb.Posterior"] = "dpwb.report.posterior",
}

---@param parts dpwb.report.Parts
---@param run dpwb.report.Run
---@return dpwb.Content
local function data_section(parts, run)
  local items = {}
  for line in table.concat(run.remarks or {}, "\n"):gmatch "[^\n]+" do
    table.insert(items, line)
  end
  lists.extend(items, parts.left_out)
  local otherwise = parts.call and "No row or column was left out."
    or "The model does not record what was left out."
  return html.section("What was used, and what was left out", {
    html.tag("p", recipe.columns(parts.columns)),
    items[1] and html.tag("ul", html.each("li", items)) or html.tag("p", otherwise),
  })
end

---@param result dpwb.Fit|dpwb.Clusters|dpwb.Classifier|dpwb.Posterior
---@param path string
---@param run dpwb.report.Run
function report.write(result, path, run)
  files.check_ending(path, "HTML")
  local parts = require(WRITERS[schema.type_name(result)])(result, run)
  local title = run.title
    or parts.title .. (run.source and " in " .. run.source:match "[^/]*$" or "")
  files.write(
    path,
    html.page(title, {
      html.tag("section", parts.answer),
      html.section("Figures", parts.figures),
      html.section(
        "Tables",
        { parts.tables, html.printed("Against the true classes", run.comparison) }
      ),
      data_section(parts, run),
      html.section("How it was found", parts.method),
      html.section("How to repeat it", recipe.steps(parts.call, run)),
    })
  )
end

return report
