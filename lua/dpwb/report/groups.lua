-- What the reports of a clustering and of a fit say of their groups.
local features = require "dpwb.plot.features"
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local palette = require "dpwb.plot.palette"
local results = require "dpwb.plot.results"
local show = require "dpwb.cluster.show"
local styles = require "dpwb.plot.groups"
local text = require "dpwb.text"

local groups = {}

local MOST_LINES, DIGITS = 30, 3

---@param share number
---@return string
local function percent(share)
  return text.number(100 * share, share < 0.995 and 2 or 3) .. "%"
end

---@class dpwb.report.Groups
---@field labels dpwb.Label[]
---@field noun? string for one that has only a number
---@field shares number[]
---@field sizes? number[]
---@field verdicts string[] on how sure each is
---@field traits? dpwb.Trait[][]

---@param traits dpwb.Trait[]
---@return string
local function description(traits)
  local clear = show.description(traits)
  if clear ~= show.description {} then return ("Set apart by %s."):format(clear) end
  return ("No one column sets it apart. It leans to %s."):format(show.description(traits, 0))
end

---An entry for each group, in its colour.
---@param own dpwb.report.Groups
---@return dpwb.Content
function groups.list(own)
  if #own.labels == 1 then return nil end
  local style_of, items = styles.new(own.labels, #own.labels).style_of, {}
  for g, label in ipairs(own.labels) do
    local share = percent(own.shares[g])
    local size = own.sizes and ("%s (%s)"):format(text.rows(own.sizes[g]), share) or share
    local apart = own.traits and own.traits[g] and description(own.traits[g])
    items[g] = html.tag("li", {
      html.tag("b", math.type(label) and (own.noun or "Group") .. " " .. label or label),
      (": %s%s."):format(size, own.verdicts[g] and "; " .. own.verdicts[g] or ""),
      apart and html.tag("span", apart),
    }, { style = "border-color:" .. (style_of[label] or palette.REST).color })
  end
  return {
    html.tag("ul", items, { class = "groups" }),
    own.traits and html.tag(
      "p",
      "In brackets after a column: the group's median, or its share of a category.",
      { class = "remark" }
    ),
  }
end

---@param traits dpwb.Trait[][]
---@param names string[] the columns, in order
---@return string[] those in which some group stands out most
local function telling(traits, names)
  local weakness = lists.filled(#names, 0)
  local position = lists.positions(names)
  for _, own in ipairs(traits) do
    for _, trait in ipairs(own) do
      weakness[position[trait.column]] = weakness[position[trait.column]] - trait.strength ^ 2
    end
  end
  local order = lists.sort_by(lists.up_to(#names), weakness)
  return lists.pick(names, lists.sorted(lists.first(order, MOST_LINES)))
end

---@param trait dpwb.Trait
---@return string|false
local function typical(trait)
  if trait.level then return ("%s (%s)"):format(text.value(trait.level), percent(trait.share)) end
  return trait.median and text.number(trait.median, DIGITS + 1) or false
end

---@param label dpwb.Label
---@param values any[]
---@return dpwb.TextColumn
local function group_column(label, values)
  return { name = math.type(label) and "group " .. label or label, values = values, align = "right" }
end

---@param shown integer
---@param count integer
---@return string
local function cut_remark(shown, count)
  return shown < count and (" Shown are the %d of %d lines that differ most."):format(shown, count)
    or ""
end

---@param own dpwb.report.Groups
---@param names string[]
---@return dpwb.Content
local function observed_table(own, names)
  local shown = telling(own.traits, names)
  local columns = { { name = "column", values = shown } }
  for g, traits in ipairs(own.traits) do
    local cells = {}
    for _, trait in ipairs(traits) do
      cells[trait.column] = typical(trait)
    end
    columns[g + 1] = group_column(own.labels[g], lists.pick(cells, shown))
  end
  local remark =
    "The median of each group's rows; for categories, the one that marks the group most, with its share."
  return html.table("The groups, column by column", columns, remark .. cut_remark(#shown, #names))
end

---@param own dpwb.report.Groups
---@param clustering dpwb.plot.Clustering
---@return dpwb.Content
local function fitted_table(own, clustering)
  local all = features.of(clustering, true)
  local shown = features.strongest(all, clustering.groups or clustering.components, MOST_LINES)
  local columns = { { name = "column", values = {} } }
  for g, label in ipairs(own.labels) do
    columns[g + 1] = group_column(label, {})
    for k, feature in ipairs(shown) do
      columns[1].values[k] = feature.name
      columns[g + 1].values[k] = (feature.is_level and ("%.3f"):format(feature.means[g]))
        or text.number(feature.means[g], DIGITS + 1)
    end
  end
  local remark = ("The model's %s, and its probabilities of any categories."):format(
    clustering.transform and "medians" or "means"
  )
  return html.table("The groups, column by column", columns, remark .. cut_remark(#shown, #all))
end

---From the rows if the result has them, and otherwise from its model.
---@param own dpwb.report.Groups
---@param result dpwb.Fit|dpwb.Clusters
---@return dpwb.Content
function groups.table(own, result)
  local clustering = results.clustering(result)
  return own.traits and observed_table(own, clustering.columns) or fitted_table(own, clustering)
end

return groups
