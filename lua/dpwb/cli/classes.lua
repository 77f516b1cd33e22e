-- A file's columns of classes, as the commands read them and compare labels with them.
local Frame = require "dpwb.data.frame"
local column = require "dpwb.native.column"
local csv = require "dpwb.data.csv"
local dpwb = require "dpwb"
local fail = require "dpwb.fail"
local input = require "dpwb.data.input"
local text = require "dpwb.text"

local classes = {}

local MOST_CROSSED_CLASSES = 60 -- what can be taken in on one screen
local LONGEST_COUNT = 9 -- digits; a longer class is a code, and stays text

---@param level string
---@return boolean
local function is_count(level)
  return level == "0" or (#level <= LONGEST_COUNT and level:find "^[1-9]%d*$" ~= nil)
end

---A column of classes, in which the usual ways to write "not known" are missing.
---@param frame dpwb.Frame
---@param name string?
---@return dpwb.Sequence?
function classes.read(frame, name)
  if not name then return nil end
  local values = frame:column(name)
  local labels = {}
  local meaning = {}
  local levels = column.levels(values) or {}
  local are_counts = true
  for _, level in ipairs(levels) do
    meaning[level] = level ~= "?" and level:lower() ~= "unknown" and level
  end
  meaning["-"] = meaning["+"] and "-"
  for _, level in ipairs(levels) do
    are_counts = are_counts and (not meaning[level] or is_count(level))
  end
  for i, cell in ipairs(values) do
    labels[i] = meaning[cell] and (are_counts and tonumber(cell) or cell) or false
  end
  if #select(2, input.labels(labels)) == 0 then
    fail('column "%s" holds no class', text.clean(name))
  end
  return labels
end

---A marker of missing cells may be the name of a class. That is said, or refused if it is likely.
---@param source dpwb.Sheet
---@param name string?
---@param options table
---@param say fun(line: string)
function classes.check_marker(source, name, options, say)
  local position = source.frame._positions[name]
  local marker = source.layout.markers[position]
  if not marker then return end
  local is_settled = table.concat(options.missing or {}, ","):find "%f[%w]NA%f[%W]"
  if csv.may_have_code_na(source.frame, source.layout, position) and not is_settled then
    local message = 'NA in column "%s" could be a class like the others, or mark an unknown one; '
      .. "give `literal = NA` or `missing = NA`"
    fail(message, text.clean(name))
  end
  local line = 'In column "%s", %s marks an unknown class; --literal %s would make it a class.'
  say(line:format(text.clean(name), marker, marker))
end

---@param known dpwb.Sequence
---@param say fun(line: string)
function classes.introduce(known, say)
  local codes, levels = input.labels(known)
  local rows = text.count(#codes - column.missing(codes), "row")
  say(("Known classes, in %s: %s"):format(rows, text.list(levels, text.REPORT_WIDTH)))
  local spelled = {}
  for _, level in ipairs(levels) do
    local key = tostring(level):lower():gsub("[%s.]+$", "")
    local pair = spelled[key] and text.list { spelled[key], level }
    if pair then say("These count as two classes, though they look like one: " .. pair) end
    spelled[key] = level
  end
end

---@class dpwb.Agreement
---@field rows integer that have a truth, and whose class the model was not told
---@field truth? dpwb.Sequence of those, if there are any
---@field labels? dpwb.Sequence
---@field ari? number
---@field accuracy? number if the labels are classes

---@param labels dpwb.Sequence
---@param truth dpwb.Sequence
---@param known dpwb.Sequence?
---@return dpwb.Agreement
function classes.agreement(labels, truth, known)
  local rows = {}
  for i, class in ipairs(truth) do
    if class and not (known and known[i]) then table.insert(rows, i) end
  end
  if #rows == 0 then return { rows = 0 } end
  local both = Frame.new({ "truth", "label" }, { truth, labels }):take(rows)
  local own = { rows = #rows, truth = both:column "truth", labels = both:column "label" }
  own.ari = dpwb.metrics.ari(own.truth, own.labels)
  own.accuracy = known and dpwb.metrics.accuracy(own.truth, own.labels)
  return own
end

---The same in words.
---@param labels dpwb.Sequence
---@param truth dpwb.Sequence
---@param known dpwb.Sequence?
---@return string
function classes.comparison(labels, truth, known)
  local own = classes.agreement(labels, truth, known)
  if own.rows == 0 then return "No row has a truth and an unknown class, so none is compared." end
  local line = ("The truth (down) against the labels, on %s%s: ARI %.3f%s"):format(
    text.count(own.rows, "row"),
    known and " of unknown class" or "",
    own.ari,
    known and (", %.1f%% right"):format(100 * own.accuracy) or ""
  )
  if #select(2, input.labels(own.truth)) > MOST_CROSSED_CLASSES then return line end
  return line .. "\n" .. tostring(dpwb.metrics.confusion(own.truth, own.labels))
end

return classes
