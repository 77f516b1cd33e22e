-- Runs gnuplot. It sees no path of the user's, and the user's text only through `quote`.
local fail = require "dpwb.fail"
local native = require "dpwb.native.plot"
local ranks = require "dpwb.ranks"

local gnuplot = {}

local NOT_FOUND = 127 -- the shell's status

-- gnuplot starts the terminal that GNUTERM names before it reads the script, and fails if it lacks
-- that one. Cairo stamps a PDF with the time: the rest keeps the stamp at one length, uncompressed.
local COMMAND = "GNUTERM=dumb TZ=UTC CAIRO_DEBUG_PDF=1 gnuplot --default-settings"

---Between single quotes gnuplot expands no backquote, macro or backslash.
---@param line string clean text
---@return string
function gnuplot.quote(line)
  -- Version 6 reads \U+221E as a character even there, unless a space of no width breaks it up.
  line = line:gsub("\\(U%+%x%x%x%x)", "\\\u{200B}%1")
  -- A quote mark goes in by its code. gnuplot misreads a run of doubled ones, and takes even one
  -- between double quotes for the end of the text when it looks for macros.
  return "'" .. line:gsub("'", [['."\047".']]) .. "'"
end

---What the script draws.
---@param script string
---@return string
function gnuplot.run(script)
  local status, picture, errors = ranks.once("drawing a plot", native.filter, COMMAND, script)
  if status == 0 then return picture end
  if status == NOT_FOUND then
    fail "plots need gnuplot; on Debian or Ubuntu: sudo apt-get install gnuplot-nox"
  end
  local last_words = errors:match "([^\n]+)%s*$" or ("status %d"):format(status)
  fail("gnuplot failed: %s", (last_words:gsub("^%s*line %d+: ", "")))
end

return gnuplot
