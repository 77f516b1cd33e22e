-- The grids whose cells vote. It is their variety that pays, and not the depth of their searches.
local criteria = require "dpwb.mixture.criteria"
local ladder = require "dpwb.mixture.search.ladder"
local lists = require "dpwb.lists"
local marginal = require "dpwb.mixture.marginal"
local models = require "dpwb.mixture.models"
local progress = require "dpwb.progress"
local search = require "dpwb.mixture.search"
local shared = require "dpwb.mixture.options"

local panels = {}

panels.MOST_GROUPS = 9

-- A voter's log-likelihood need only be right to a small part of the vote's temperature.
local ROW_TOLERANCE = 1e-4

-- Latent classes are cheap, and BIC's winner among them is the answer.
local LATENT_STARTS = 10

-- More factors made no truer groups. Two need so many columns.
local FACTORS, FACTOR_COLUMNS = { 1, 2 }, 5

---@class dpwb.Panel: dpwb.Search
---@field design dpwb.PanelDesign

---@alias dpwb.PanelDesign {family: string, powers?: "all"|"pays"}

---@type dpwb.PanelDesign[]
local DESIGNS = {
  { family = "mclust" },
  { family = "mclust", powers = "all" },
  { family = "teigen", powers = "pays" },
  { family = "pgmm" },
  { family = "pgmm", powers = "all" },
}

---@param family string
---@return boolean
local function has_factors(family)
  return family == "pgmm" or family == "mmtfa"
end

---@param families string[]
---@return dpwb.PanelDesign[]
local function designs_of(families)
  local designs = {}
  for _, family in ipairs(lists.position(families, "all") and models.FAMILIES or families) do
    lists.extend(designs, { { family = family }, { family = family, powers = "all" } })
  end
  return designs
end

---Where a covariance has more entries than there are rows, only factor models vote.
---@param study dpwb.ClusterStudy
---@return dpwb.PanelDesign[]
local function designs_for(study)
  local p, designs = #study.data.names, {}
  if p == 0 then return { DESIGNS[1] } end
  if study.options.family then return designs_of(lists.distinct(study.options.family)) end
  local is_wide = p >= FACTOR_COLUMNS
    and p * (p + 1) / 2 > #study.frame
    and #study.frame > FACTORS[2]
  for _, design in ipairs(DESIGNS) do
    local suits = p >= FACTOR_COLUMNS
    if not has_factors(design.family) then suits = not is_wide end
    if suits then table.insert(designs, design) end
  end
  return designs
end

---The numbers of groups from 1 to 9, and any that the user asks for.
---@param study dpwb.ClusterStudy
---@return integer[]
function panels.range(study)
  local groups = lists.up_to(math.min(panels.MOST_GROUPS, #study.frame))
  return lists.extend(groups, study.options.groups or {})
end

---A panel asks for more groups only to mend its own misfit, if another does better with few.
---@param panel dpwb.Panel
---@param earlier dpwb.Panel[]
---@return boolean
local function is_outdone_by_few(panel, earlier)
  local own, best = panels.winner { panel }, panels.winner(earlier)
  if not (own and best) then return false end
  return best.bic > own.bic and best.groups < ladder.FEWEST_TO_CLIMB
end

---@param study dpwb.ClusterStudy
---@param design dpwb.PanelDesign
---@param changes table
---@param earlier dpwb.Panel[]
---@return dpwb.Panel
local function run(study, design, changes, earlier)
  local curves = not changes.noise and study.curves[design.powers]
  local options = shared.with(study.fitting, {
    family = { design.family },
    curves = curves and marginal.count { curves = curves } > 0 and curves or nil,
    groups = changes.groups,
    noise = changes.noise,
    starts = not study.data.names[1] and math.max(study.options.starts, LATENT_STARTS) or nil,
    tolerance = ROW_TOLERANCE * #study.frame,
    factors = has_factors(design.family) and FACTORS or nil,
    models = changes.models
      or design.family == "teigen" and models.with_shared_df(#study.data.names),
  })
  local panel = search.of(study.frame, options) --[[@as dpwb.Panel]]
  panel.design = design
  if not is_outdone_by_few(panel, earlier) then ladder.climb(panel) end
  return panel
end

---docs/methods.md: The panels.
---@param study dpwb.ClusterStudy
---@param changes {groups: integer[], noise?: boolean}
---@return dpwb.Panel[]
function panels.run(study, changes)
  local designs, found = designs_for(study), {}
  local bar <close> = progress("fitting the panels", #designs)
  for _, design in ipairs(designs) do
    -- A background's box is in the data's own units, so it goes with no powers.
    if not (changes.noise and design.powers == "all") then
      table.insert(found, run(study, design, changes, found))
    end
    bar:step()
  end
  return found
end

---A search whose fits take the rows as the user has them.
---@param found dpwb.Search
---@return dpwb.Search
function panels.unbent(found)
  local data, estimates = found.data, {}
  if not data.curves then return found end
  for _, cell in ipairs(found.cells) do
    estimates[cell] = cell.bic and lists.copy_fields(found.estimates[cell])
    if cell.bic then estimates[cell].mixture = marginal.unbend(estimates[cell].mixture, data) end
  end
  return { cells = found.cells, data = data.unbent, estimates = estimates, options = found.options }
end

---The cell with the best BIC of all.
---@param found dpwb.Panel[]
---@return dpwb.Cell?
---@return dpwb.Panel
function panels.winner(found)
  local best, home = nil, found[1]
  for _, panel in ipairs(found) do
    local own = criteria.rank(panel.cells, "bic")[1]
    if own and (not best or own.bic > best.bic) then
      best, home = own, panel
    end
  end
  return best, home
end

---A panel of a few Gaussian models with a uniform background; nil where the data suits none.
---@param study dpwb.ClusterStudy
---@return dpwb.Panel?
function panels.try_background(study)
  local p = #study.data.names
  if p < 2 or designs_for(study)[1].family ~= "mclust" then return nil end
  local changes = { groups = panels.range(study), noise = true, models = { "VVI", "EEE", "VVV" } }
  return run(study, DESIGNS[1], changes, {})
end

return panels
