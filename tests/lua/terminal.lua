-- Runs dpwb on a pseudo-terminal, through script(1), and types to it.
local dpwb = require "dpwb"
local t = require "testing"

local Terminal = {}
Terminal.__index = Terminal

local PATIENCE_SECONDS = 30

function Terminal.start(arguments, columns)
  local screen = t.file("screen", "")
  local command = ("stty cols %d; exec $DPWB %s"):format(columns or 80, arguments or "")
  local environment = "SHELL=/bin/sh TERM=xterm INPUTRC=/dev/null DPWB_HISTORY=" .. t.file "history"
  local format = "%s timeout 60 script -qefc '%s' /dev/null >%s"
  local keyboard = assert(io.popen(format:format(environment, command, screen), "w"))
  return setmetatable({ keyboard = keyboard, screen = screen, seen = 0 }, Terminal)
end

function Terminal:type(keys)
  self.keyboard:write(keys):flush()
end

-- Waits for the text to appear, and returns all that came since the last wait, up to its end.
function Terminal:wait_for(text)
  local deadline = dpwb.clock() + PATIENCE_SECONDS
  while true do
    local fresh = t.read(self.screen):sub(self.seen + 1)
    local _, stop = fresh:find(text, 1, true)
    if stop then
      self.seen = self.seen + stop
      return fresh:sub(1, stop)
    end
    if dpwb.clock() > deadline then error(("%q did not appear in:\n%s"):format(text, fresh), 2) end
    os.execute "sleep 0.005"
  end
end

-- Types a line at the prompt, and returns what it printed.
function Terminal:enter(line)
  self:type(line .. "\r")
  self:wait_for "\27[?2004l\r" -- readline has let go of the terminal
  return self:wait_for("dpwb> "):gsub("\27%[[%d?]*%a", ""):gsub("\r", ""):match "^(.-)\n?dpwb> $"
end

-- Ends the input, and returns the exit status.
function Terminal:close()
  return select(3, self.keyboard:close())
end

function Terminal:__close()
  if io.type(self.keyboard) == "file" then self:close() end
end

return Terminal
