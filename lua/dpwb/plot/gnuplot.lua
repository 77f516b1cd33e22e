-- Runs gnuplot. It sees no path of the user's, and the user's text only through `quote`.
local fail = require "dpwb.fail"

local gnuplot = {}

local NOT_FOUND = 127 -- the shell's status

-- Cairo stamps a PDF with the time. These settings keep the stamp at one length and uncompressed.
local COMMAND = "TZ=UTC CAIRO_DEBUG_PDF=1 gnuplot --default-settings %s 2>%s </dev/null"

---Between single quotes gnuplot expands no backquote, macro or backslash.
---@param line string clean text
---@return string
function gnuplot.quote(line)
  -- Version 6 reads \U+221E as a character even there, unless a space of no width breaks it up.
  line = line:gsub("\\(U%+%x%x%x%x)", "\\\u{200B}%1")
  -- A quote mark has its own pair of double quotes, as gnuplot misreads a run of doubled ones.
  return "'" .. line:gsub("'", [['."'".']]) .. "'"
end

---@return {path: string}
local function temporary_file()
  return setmetatable({ path = os.tmpname() }, {
    __close = function(self)
      os.remove(self.path)
    end,
  })
end

---What the script draws.
---@param script string
---@return string
function gnuplot.run(script)
  local source <close> = temporary_file()
  local errors <close> = temporary_file()
  local file <close> = assert(io.open(source.path, "wb"))
  local is_written, reason = file:write(script)
  if is_written then
    is_written, reason = file:flush()
  end
  if not is_written then fail("cannot write %s: %s", source.path, reason) end
  local pipe = assert(io.popen(COMMAND:format(source.path, errors.path)))
  local picture = pipe:read "a"
  local has_succeeded, ending, status = pipe:close()
  if has_succeeded then return picture end
  if status == NOT_FOUND then
    fail "plots need gnuplot; on Debian or Ubuntu: sudo apt-get install gnuplot-nox"
  end
  local log <close> = assert(io.open(errors.path))
  local last_words = log:read("a"):match "([^\n]+)%s*$" or ("%s %d"):format(ending, status)
  fail("gnuplot failed: %s", (last_words:gsub('^".-" line %d+: ', "")))
end

return gnuplot
