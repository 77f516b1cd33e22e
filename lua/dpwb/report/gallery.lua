-- The figures of a clustering or a fit.
local features = require "dpwb.plot.features"
local pictures = require "dpwb.report.pictures"
local plot = require "dpwb.plot"
local projection = require "dpwb.mixture.projection"
local results = require "dpwb.plot.results"
local rows = require "dpwb.report.rows"
local values = require "dpwb.plot.values"
local views = require "dpwb.classify.views"

local MOST_HISTOGRAMS = 4
local MOST_CORRELATION = 0.95 -- beyond it, two columns make the same picture
local FEWEST_PROJECTED = 10 -- rows

---@class dpwb.report.Subject
---@field result dpwb.Fit|dpwb.Clusters
---@field clustering dpwb.plot.Clustering
---@field numbers string[]
---@field drawn? dpwb.report.Rows

---@param clustering dpwb.plot.Clustering
---@return string[] the number columns, first those in which the groups differ most
local function ranked_numbers(clustering)
  local all, names = features.of(clustering, true), {}
  for _, k in ipairs(features.ranking(all, clustering.groups or clustering.components)) do
    if not all[k].is_level then table.insert(names, all[k].name) end
  end
  return names
end

---@param frame dpwb.Frame
---@param name string
---@param others string[]
---@return boolean
local function is_unlike(frame, name, others)
  for _, other in ipairs(others) do
    local correlation = views.correlation(frame:column(name), frame:column(other))
    if math.abs(correlation) >= MOST_CORRELATION then return false end
  end
  return true
end

---The first few of the ranked numbers. Where there is a choice, none nearly repeats another.
---@param subject dpwb.report.Subject
---@return string[]
local function telling_columns(subject)
  if not subject.drawn or subject.clustering.inputs then return {} end
  if #subject.numbers <= MOST_HISTOGRAMS then return subject.numbers end
  local frame, names = subject.drawn.frame, {}
  for _, name in ipairs(subject.numbers) do
    if #names == MOST_HISTOGRAMS then break end
    if is_unlike(frame, name, names) then table.insert(names, name) end
  end
  return names
end

---@param frame dpwb.Frame
---@param drawn dpwb.report.Rows
---@param options table with x and y
---@param caption string
---@return dpwb.Markup
local function scatter(frame, drawn, options, caption)
  options.x_range = rows.range(frame:column(options.x), drawn.labels)
  options.y_range = rows.range(frame:column(options.y), drawn.labels)
  options.color = not options.fit and drawn.labels or nil
  local figure = plot.scatter(frame, options)
  figure._figure.legend_title = "group"
  local beyond = (options.x_range or options.y_range) and " Some outliers lie beyond the axes."
    or ""
  return pictures.figure(figure, caption .. beyond .. drawn.remark)
end

---@param subject dpwb.report.Subject
---@return dpwb.Content
local function directions(subject)
  local drawn, state = subject.drawn, results.part(subject.result, "fit")._state
  if not drawn or #state.order < 3 or #drawn.frame < FEWEST_PROJECTED then return false end
  local scores = projection.of(state, drawn.frame, drawn.labels)
  local x, y = table.unpack(scores:names())
  local caption = subject.result.groups > 1
      and "The rows, seen from the side on which the groups lie farthest apart. That view is chosen to part them, so it flatters the gaps."
    or "The rows, seen from the side on which they vary most."
  return y
    and scatter(scores, drawn, {
      x = x,
      y = y,
      x_label = (x:gsub("%d", " %0")),
      y_label = (y:gsub("%d", " %0")),
      jitter = false,
    }, caption)
end

---@param subject dpwb.report.Subject
---@return dpwb.Content
local function differences(subject)
  local clustering, result = subject.clustering, subject.result
  local curves = subject.drawn and rows.spectra(subject.drawn)
  if curves or result.groups == 1 then return curves end
  local count = #subject.numbers
  if count > MOST_HISTOGRAMS and values.as_numbers(clustering.columns) then
    return pictures.figure(plot.profiles(result), "Each group's average across the columns.")
  end
  local caption =
    "Where each group lies above the average (orange) or below it (blue), in standard deviations."
  return count > (subject.drawn and 2 or 1)
    and pictures.figure(plot.heatmap(result, { x_label = "group" }), caption)
end

---@param subject dpwb.report.Subject
---@return dpwb.Content
local function categories(subject)
  for _, other in pairs(subject.clustering.others) do
    if other.levels then
      return pictures.figure(
        plot.probabilities(subject.result),
        "The chance of each value, in a panel for each group."
      )
    end
  end
  return false
end

---@param subject dpwb.report.Subject
---@return dpwb.Content
local function best_pair(subject)
  local drawn, x, y = subject.drawn, table.unpack(telling_columns(subject))
  if not (drawn and y) then return false end
  local is_choice = subject.result.groups > 1 and #subject.clustering.columns > 2
  local caption = is_choice and "Two columns in which the groups differ much"
    or "The rows in two columns"
  local options = { x = x, y = y, fit = subject.result, contours = true }
  return scatter(drawn.frame, drawn, options, caption .. ", with the contours of the model.")
end

---@param subject dpwb.report.Subject
---@return dpwb.Content
local function histograms(subject)
  local drawn, plots = subject.drawn, {}
  if not drawn then return false end
  for k, name in ipairs(telling_columns(subject)) do
    plots[k] =
      plot.histogram(drawn.frame, { x = name, fit = subject.result, row_weights = drawn.weights })
  end
  local caption =
    "The data (bars) and the model (lines). Where the black line misses the bars, the model describes that column poorly."
  return plots[1] and pictures.tiles(plots, caption)
end

---@param result dpwb.Fit|dpwb.Clusters
---@param drawn dpwb.report.Rows?
---@return dpwb.Content
local function gallery(result, drawn)
  local subject = { result = result, clustering = results.clustering(result), drawn = drawn }
  subject.numbers = ranked_numbers(subject.clustering)
  local all = {}
  for _, draw in ipairs { directions, differences, categories, best_pair, histograms } do
    table.insert(all, draw(subject) or false)
  end
  return all
end

return gallery
