-- The search, among the unlabelled rows, for classes that no row is known to have.
local Frame = require "dpwb.data.frame"
local chain = require "dpwb.preprocess.chain"
local column = require "dpwb.native.column"
local lists = require "dpwb.lists"
local mixture = require "dpwb.mixture"
local studies = require "dpwb.classify.study"
local views = require "dpwb.classify.views"

local unknown = {}

-- Wide data is searched on its leading components, with this many rows for each.
local MOST_COMPONENTS, ROWS_PER_COMPONENT = 10, 10

---@param study dpwb.Study
---@return dpwb.Frame
local function searched_rows(study)
  local _, for_guard = views.propose(study.data, study.options.preprocess)
  local _, data = chain.fit(chain.parse { for_guard[1] }, study.data, study.weights)
  if #data.names > views.MOST_COLUMNS or study.categories[1] then
    local count = math.max(1, math.min(MOST_COMPONENTS, data.rows // ROWS_PER_COMPONENT))
    _, data = chain.fit(chain.parse { "pca:" .. count }, data, study.weights)
  end
  local varying = {}
  for j, own in ipairs(column.moments(data, study.weights)) do
    if own.variance > 0 then table.insert(varying, data.names[j]) end
  end
  return Frame.new(data.names, data.columns):select(varying)
end

---Adds the classes that BIC finds to the study, with the rows that they get.
---@param study dpwb.Study
function unknown.search(study)
  local known = {}
  for i, g in ipairs(study.known) do
    known[i] = g and study.classes[g]
  end
  local position = lists.positions(study.classes)
  local given_count = #study.classes
  local options = study.options
  local settings = { known = known, groups = options.groups, seed = options.seed }
  settings.row_weights = study.weights
  local fit = mixture.grid(searched_rows(study), settings):best()
  local sizes = fit.sizes --[[@as number[] ]]
  for g = given_count + 1, fit.groups do
    local name = fit.components[g].name --[[@as dpwb.Label]]
    if sizes[g] > 0 then
      table.insert(study.classes, name)
      position[name] = #study.classes
    end
  end
  for i, label in ipairs(fit.labels) do
    known[i] = study.known[i] or (position[label] or 0) > given_count and position[label]
  end
  study.known = studies.codes(known, #known)
end

return unknown
