-- Makes a script that runs on every rank act on the world as one that runs once. The host calls
-- this under an MPI launcher, and has silenced the output of all ranks but 0.
local files = require "dpwb.files"
local handles = require "dpwb.ranks.handles"
local intercept = require "dpwb.intercept"
local ranks = require "dpwb.ranks"
local session = require "dpwb.native.session"

---The paths at which only rank 0 is sure to find what the script expects.
---@type table<any, boolean>
local is_on_first = { ["/dev/stdin"] = true }

---Whether the script may have changed a file, so that no rank may read one ahead of rank 0.
local has_written = false

---@param path? any
local function note_written(path)
  has_written = true
  if path then is_on_first[path] = true end
end

---What replaces a function for as long as the ranks are together.
---@type table<string, dpwb.Replacement>
local TOGETHER = {}

TOGETHER["io.open"] = function(open, path, mode)
  if tostring(mode):find "[wa+]" then note_written(path) end
  if is_on_first[path] then return handles.open("io.open", open, path, mode) end
  if has_written then ranks.agree "io.open" end
  return open(path, mode)
end

TOGETHER["io.popen"] = function(popen, ...)
  note_written()
  return handles.open("io.popen", popen, ...)
end

for name, mode in pairs { ["io.input"] = "r", ["io.output"] = "w" } do
  TOGETHER[name] = function(choose, file)
    return choose(type(file) == "string" and assert(io.open(file, mode)) or file)
  end
end

TOGETHER["io.lines"] = function(lines, path, ...)
  if not path then return io.input():lines(...) end
  if is_on_first[path] then
    local file = assert(io.open(path))
    return file:lines(...), nil, nil, file
  end
  if has_written then ranks.agree "io.lines" end
  return lines(path, ...)
end

TOGETHER["_G.loadfile"] = function(_, path, ...)
  local file <close>, problem = io.open(path or "/dev/stdin")
  if not file then return nil, "cannot open " .. problem end
  local source, reason = file:read "a"
  if not source then return nil, ("cannot read %s: %s"):format(path, reason) end
  source = source:gsub("^\u{FEFF}", ""):gsub("^#", "--")
  return load(source, path and "@" .. path or "=stdin", ...)
end

TOGETHER["_G.dofile"] = function(_, path)
  return assert(loadfile(path))()
end

for _, name in ipairs { "os.execute", "os.remove", "os.rename" } do
  TOGETHER[name] = function(original, ...)
    note_written(name == "os.rename" and select(2, ...))
    return ranks.once(name, original, ...)
  end
end

TOGETHER["os.tmpname"] = function(make)
  local path = ranks.once("os.tmpname", make)
  note_written(path)
  return path
end

for _, name in ipairs { "os.time", "os.date" } do
  TOGETHER[name] = function(original, ...)
    return ranks.once(name, original, ...)
  end
end

---What replaces a function in an item of dpwb.map too.
---@type table<string, dpwb.Replacement>
local ALWAYS = {}

-- Lua's own versions of these three do not look up the methods of a file.
ALWAYS["io.read"] = function(_, ...)
  return io.input():read(...)
end

ALWAYS["io.write"] = function(_, ...)
  return io.output():write(...)
end

ALWAYS["io.close"] = function(_, file)
  return (file or io.output()):close()
end

ALWAYS["_G.print"] = function(print, ...)
  if not handles.item then return print(...) end
  local words = table.pack(...)
  for i = 1, words.n do
    words[i] = tostring(words[i])
  end
  io.stdout:write(table.concat(words, "\t"), "\n")
end

ALWAYS["os.exit"] = function(exit, ...)
  return (handles.item and handles.item.exit or exit)(...)
end

ALWAYS["files.write"] = function(write, path, contents)
  if handles.item and path == "-" then return files.print(contents) end
  if not ranks.is_together() then return write(path, contents) end
  local pieces = files.pieces_of(contents)
  note_written(path)
  ranks.agree "writing a file"
  local problem = ranks.place() == 0 and select(2, pcall(write, path, pieces))
  -- The pieces of a distributed frame come from meetings, so every rank takes them all.
  repeat
  until not pieces()
  ranks.once("writing a file", function()
    if problem then error(problem, 0) end
  end)
end

---The native functions that schedule tasks or sum over ranks, and so must get the same arguments.
local ANALYSES = {
  search = { "run" },
  dp_means = { "fit" },
  dp_mixture = { "sample", "sample_blocked", "run_pilots", "approximate", "approximate_modal" },
}

---@param module table
---@param name string
local function check_arguments(module, name)
  local analysis = assert(module[name])
  module[name] = function(...)
    local data, task, options = ... -- what follows these is the rank's own
    ranks.agree("a fit", { session.seed(), data, task, options })
    return analysis(...)
  end
end

return function()
  for name, replacement in pairs(TOGETHER) do
    ALWAYS[name] = function(original, ...)
      if not ranks.is_together() then return original(...) end
      return replacement(original, ...)
    end
  end
  handles.install()
  intercept.install(ALWAYS)
  for module, names in pairs(ANALYSES) do
    for _, name in ipairs(names) do
      check_arguments(require("dpwb.native." .. module), name)
    end
  end
end
