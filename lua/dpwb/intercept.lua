-- The one place where Lua's functions for files are replaced. Every path that a script opens goes
-- through the ledger, and under MPI the ranks' version of a function then takes the call.
local files = require "dpwb.files"
local ledger = require "dpwb.ledger"
local native = require "dpwb.native.files"

local intercept = {}

---Takes the function that it replaces, and then that function's arguments.
---@alias dpwb.Replacement fun(original: function, ...: any): ...

local HOLDERS = { _G = _G, io = io, os = os, files = files }

local function reads(path, ...)
  return ledger.reading(path), ...
end

local function writes(path, ...)
  return ledger.writing(path), ...
end

---For each function whose first argument may be a path, the arguments that it is to get.
---@type table<string, fun(path: string, ...: any): ...>
local ROUTES = {
  ["_G.dofile"] = reads,
  ["_G.loadfile"] = reads,
  ["io.lines"] = reads,
  ["io.input"] = reads,
  ["io.output"] = writes,
  ["io.open"] = function(path, mode)
    local letters = tostring(mode or "r")
    if letters:find "^w" then return writes(path, mode) end
    if not letters:find "[a+]" then return reads(path, mode) end
    return ledger.updating(path, letters:find "%+" ~= nil), mode
  end,
  ["os.remove"] = function(path)
    return ledger.updating(path, false)
  end,
  ["os.rename"] = function(from, to)
    return ledger.updating(from, true), type(to) == "string" and ledger.writing(to) or to
  end,
  ["files.write"] = function(path, contents)
    return path ~= "-" and files.path.accept(path) and ledger.writing(path) or path, contents
  end,
}

---@param make fun(): string
---@return string
local function note_temporary(make)
  local path = make()
  ledger.temporary[path] = true
  return path
end

---@param name string as in "io.open"
---@param change fun(original: function): function
local function patch(name, change)
  local holder, key = name:match "(.*)%.(.*)"
  rawset(HOLDERS[holder], key, change(HOLDERS[holder][key]))
end

---@param replacements table<string, dpwb.Replacement>
local function replace(replacements)
  for name, replacement in pairs(replacements) do
    patch(name, function(original)
      return function(...)
        return replacement(original, ...)
      end
    end)
  end
end

---A searcher that finds nothing, and notes the file that those after it will load.
---@param name string
local function note_module(name)
  local path = package.searchpath(name, package.path) or package.searchpath(name, package.cpath)
  if path then ledger.reading(path) end
end

local is_installed = false

---@param replacements? table<string, dpwb.Replacement>
function intercept.install(replacements)
  if is_installed then return end
  is_installed = true
  replace(replacements or {})
  replace { ["os.tmpname"] = note_temporary }
  for name, route in pairs(ROUTES) do
    patch(name, function(original)
      return native.reroute(original, route)
    end)
  end
  table.insert(package.searchers, 3, note_module) -- after the preloaded and dpwb's own
end

---The dpwb program intercepts from the start. A stock Lua is left alone until a map has a
---checkpoint, and the modules and scripts that it has loaded by then are noted afterwards.
function intercept.catch_up()
  if is_installed then return end
  intercept.install()
  for level = 1, math.huge do
    local frame = debug.getinfo(level, "S")
    if not frame then break end
    if frame.source:find "^@" then ledger.reading(frame.source:sub(2)) end
  end
  for name in pairs(package.loaded) do
    note_module(name)
  end
end

return intercept
