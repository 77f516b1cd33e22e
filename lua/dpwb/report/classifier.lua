-- The report of a result of dpwb.classify.
local gaps = require "dpwb.data.gaps"
local geometry = require "dpwb.classify.geometry"
local groups = require "dpwb.report.groups"
local html = require "dpwb.report.html"
local lists = require "dpwb.lists"
local native = require "dpwb.native.plot"
local pictures = require "dpwb.report.pictures"
local plot = require "dpwb.plot"
local rows = require "dpwb.report.rows"
local text = require "dpwb.text"

local MOST_CROSSED, MOST_WRONG, MOST_CANDIDATES = 30, 25, 10

local METHOD = "dpwb tried many mixture models, each on several ways to prepare the columns, and kept those "
  .. "that best predicted samples that they had not seen. The accuracy is that of models that were both "
  .. "fitted and chosen without the sample in question. It holds for new samples that are like these."
local DISTANCES = "How unusual each row is for its class: to the right in the usual ways, and upwards in "
  .. "new ways. The rule learned from these rows, so new ones will lie farther out."
local SAMPLES = "All rows of a sample were held out together."
local RUNS = "No samples were named, so short runs of consecutive rows were held out together. If repeats "
  .. "of one sample lie far apart in the table, the test flatters the rule."
local GUARD = 'One more model, the guard, calls a row "none of these" if it is too unlike its class. '
  .. "Its level is the share of genuine rows that it may reject."

---@param share number
---@return string
local function percent(share)
  return ("%.1f%%"):format(100 * share)
end

---@param rule dpwb.Classifier
---@return string
local function lead(rule)
  local own = rule.validation
  if rule.groups == 1 then
    return ("This rule tells whether a new row is like the class %s, or not."):format(
      text.value(rule.classes[1])
    )
  end
  if not own.accuracy then
    return ("This rule tells %d classes apart, but too few samples are known to test it."):format(
      rule.groups
    )
  end
  local line = "Expect this rule to name the right one of %d classes for about %s of new samples "
    .. "(95%% interval: %s to %s). Always naming the largest class would get %s."
  return line:format(
    rule.groups,
    percent(own.accuracy),
    percent(own.lower),
    percent(own.upper),
    percent(own.chance)
  )
end

---@param rule dpwb.Classifier
---@return dpwb.Content
local function class_list(rule)
  local own = rule.validation
  if not own.classes then return false end
  local sizes = own.classes:column "rows"
  local outline =
    { labels = rule.classes, noun = "Class", sizes = sizes, shares = {}, verdicts = {} }
  for g, sensitivity in ipairs(own.classes:column "sensitivity") do
    outline.shares[g] = sizes[g] / lists.sum(sizes)
    outline.verdicts[g] = sizes[g] > 0
        and ("%s of them were recognized"):format(percent(sensitivity))
      or "not tested"
  end
  return groups.list(outline)
end

---@param rule dpwb.Classifier
---@return dpwb.Content
local function answer(rule)
  local own = rule.validation
  local tested = ("It was tested on %s%s, held out in %d folds."):format(
    text.count(own.rows, "row"),
    own.samples < own.rows and " of " .. text.count(own.samples, "sample") or "",
    own.folds
  )
  local guess = own.beats_chance == false
    and "This is no better than chance, as far as these samples can show. Do not rely on its labels."
  return {
    html.tag("p", lead(rule), { class = "lead" }),
    html.each("p", { guess, table.unpack(own:_cautions()) }, { class = "caution" }),
    class_list(rule),
    html.tag("p", { tested, " ", own.typicality and own:_rejection_line() }),
  }
end

---Rows that vary in one direction only have no map, and one column shows all there is.
---@param drawn dpwb.report.Rows
---@return dpwb.Content
local function one_column(drawn)
  for _, name in ipairs(drawn.frame:numeric():names()) do
    local low, high = native.extent(drawn.frame:column(name))
    if low < high then
      local options = { color = drawn.labels, x_label = "row", y_label = name }
      return pictures.figure(
        plot.points(drawn.frame:column(name), options),
        "The rows in order." .. drawn.remark
      )
    end
  end
  return false
end

---@param rule dpwb.Classifier
---@return dpwb.Content
local function figures(rule)
  if not rule._question then return false end
  local drawn = rows.choose(rule._question.frame, rule.labels)
  if not geometry.has_plane(rule._state, rule.rows_for(rule._state, drawn.frame)) then
    return one_column(drawn)
  end
  local options = { color = drawn.labels }
  local side = rule.groups > 1 and "the classes lie farthest apart" or "they vary most"
  local seen = ("The rows, seen from the side on which %s.%s"):format(side, drawn.remark)
  return {
    pictures.figure(plot.directions(rule, drawn.frame, options), seen),
    rows.spectra(drawn),
    pictures.figure(plot.distances(rule, drawn.frame, options), DISTANCES),
  }
end

---@param confusion dpwb.Confusion
---@return dpwb.Content
local function confusion_table(confusion)
  local columns = { { name = "class", values = confusion.rows, align = "left" } }
  for h, label in ipairs(confusion.columns) do
    columns[h + 1] = { name = text.value(label), values = {} }
    for g, counts in ipairs(confusion.counts) do
      columns[h + 1].values[g] = counts[h]
    end
  end
  return html.table(
    "Which classes are confused",
    columns,
    "The true class is down the side, and the label that a held-out row got is along the top."
  )
end

---@param frame dpwb.Frame
---@param most integer
---@return dpwb.TextColumn[]
local function leading(frame, most)
  local columns = frame:take(lists.up_to(math.min(#frame, most))):_text_columns { decimals = 3 }
  for _, column in ipairs(columns) do
    column.missing = ""
    if column.name == "row" or column.name == "rows" then column.decimals = 0 end
  end
  return columns
end

---@param own dpwb.Validation
---@return dpwb.Content
local function tables(own)
  if not own.classes then return false end
  local wrong = own.wrong and #own.wrong or 0
  local rates =
    "Sensitivity is the share of a class that is recognized, and specificity the share of the other rows that is not taken for it."
  local listed = ("%s in all, the surest first. A sure mistake may be a wrong class in the data."):format(
    text.count(wrong, "row")
  )
  return {
    #own.classes <= MOST_CROSSED and confusion_table(own.confusion),
    html.table("Class by class", leading(own.classes, #own.classes), rates),
    wrong > 0 and html.table("The rows that it got wrong", leading(own.wrong, MOST_WRONG), listed),
  }
end

---@param rule dpwb.Classifier
---@return dpwb.Content
local function method(rule)
  local tried, question = rule.validation.candidates, rule._question
  local remark = tried
    and ("Of %s, by their loss on held-out rows. The best of many scores flatters."):format(
      text.count(#tried, "candidate")
    )
  return {
    html.each("p", {
      rule.validation.accuracy and METHOD,
      question and (question.options.sample and SAMPLES or RUNS),
      GUARD,
    }),
    html.table("The models in the rule", leading(rule.models, #rule.models)),
    tried and html.table("The best candidates", leading(tried, MOST_CANDIDATES), remark),
  }
end

---@param rule dpwb.Classifier
---@param run dpwb.report.Run
---@return dpwb.report.Parts
local function report(rule, run)
  local question, left_out = rule._question, {}
  local untested = question and #question.frame - rule.validation.rows or 0
  if untested > 0 then
    local line =
      "Left out of the test: %s. It takes rows of a known class that has two samples, and about 20,000 at most."
    left_out[1] = line:format(text.count(untested, "row"))
  end
  return {
    title = run.source and "A classifier for the rows" or "A classifier",
    answer = answer(rule),
    figures = figures(rule),
    tables = tables(rule.validation),
    method = method(rule),
    columns = rule.columns,
    left_out = lists.extend(
      left_out,
      { question and not run.source and gaps.remark(question.frame) or nil }
    ),
    call = question and { opening = "dpwb.classify(x, classes", options = question.options },
  }
end

return report
