-- Makes a script that runs on every rank act on the world as one that runs once. The host calls
-- this under an MPI launcher, and has silenced the output of all ranks but 0.
local files = require "dpwb.files"
local handles = require "dpwb.ranks.handles"
local ranks = require "dpwb.ranks"
local session = require "dpwb.native.session"

---The paths at which only rank 0 is sure to find what the script expects.
---@type table<any, boolean>
local is_on_first = { ["/dev/stdin"] = true }

---Whether the script may have changed a file, so that no rank may read one ahead of rank 0.
local has_written = false

---Replaces a function for as long as the ranks are together.
---@param holder table
---@param name string
---@param wrapper fun(original: function, ...: any): ...
local function wrap(holder, name, wrapper)
  local original = assert(holder[name])
  holder[name] = function(...)
    if not ranks.is_together() then return original(...) end
    return wrapper(original, ...)
  end
end

---@param path? any
local function note_written(path)
  has_written = true
  if path then is_on_first[path] = true end
end

local function route_opening()
  wrap(io, "open", function(open, path, mode)
    if tostring(mode):find "[wa+]" then note_written(path) end
    if is_on_first[path] then return handles.open("io.open", open, path, mode) end
    if has_written then ranks.agree "io.open" end
    return open(path, mode)
  end)
  wrap(io, "popen", function(popen, ...)
    note_written()
    return handles.open("io.popen", popen, ...)
  end)
  for name, mode in pairs { input = "r", output = "w" } do
    wrap(io, name, function(choose, file)
      return choose(type(file) == "string" and assert(io.open(file, mode)) or file)
    end)
  end
  wrap(io, "lines", function(lines, path, ...)
    if not path then return io.input():lines(...) end
    if is_on_first[path] then
      local file = assert(io.open(path))
      return file:lines(...), nil, nil, file
    end
    if has_written then ranks.agree "io.lines" end
    return lines(path, ...)
  end)
  wrap(_G, "loadfile", function(_, path, ...)
    local file <close>, problem = io.open(path or "/dev/stdin")
    if not file then return nil, "cannot open " .. problem end
    local source, reason = file:read "a"
    if not source then return nil, ("cannot read %s: %s"):format(path, reason) end
    source = source:gsub("^\u{FEFF}", ""):gsub("^#", "--")
    return load(source, path and "@" .. path or "=stdin", ...)
  end)
  wrap(_G, "dofile", function(_, path)
    return assert(loadfile(path))()
  end)
end

---Lua's own versions of these do not look up the methods of a file.
local function route_default_files()
  rawset(io, "read", function(...)
    return io.input():read(...)
  end)
  rawset(io, "write", function(...)
    return io.output():write(...)
  end)
  rawset(io, "close", function(file)
    return (file or io.output()):close()
  end)
  local print = print
  rawset(_G, "print", function(...)
    if not handles.item then return print(...) end
    local words = table.pack(...)
    for i = 1, words.n do
      words[i] = tostring(words[i])
    end
    io.stdout:write(table.concat(words, "\t"), "\n")
  end)
end

local function route_system()
  for _, name in ipairs { "execute", "remove", "rename", "tmpname", "time", "date" } do
    wrap(os, name, function(original, ...)
      local results = table.pack(ranks.once("os." .. name, original, ...))
      if name ~= "time" and name ~= "date" then
        note_written(name == "tmpname" and results[1] or name == "rename" and select(2, ...))
      end
      return table.unpack(results, 1, results.n)
    end)
  end
  local exit = os.exit
  rawset(os, "exit", function(...)
    return (handles.item and handles.item.exit or exit)(...)
  end)
end

local function route_replacing()
  local write = files.write
  rawset(files, "write", function(path, contents)
    local pieces = files.pieces_of(contents)
    if handles.item and path == "-" then
      for piece in pieces do
        io.stdout:write(piece)
      end
    elseif ranks.is_together() then
      note_written(path)
      ranks.agree "writing a file"
      local problem = ranks.place() == 0 and select(2, pcall(write, path, pieces))
      -- The pieces of a distributed frame come from meetings, so every rank takes them all.
      repeat
      until not pieces()
      ranks.once("writing a file", function()
        if problem then error(problem, 0) end
      end)
    else
      write(path, pieces)
    end
  end)
end

---The native functions that schedule tasks or sum over ranks, and so must get the same arguments.
local ANALYSES = {
  mixture = { "search" },
  dp_means = { "fit" },
  dp_mixture = { "sample", "approximate" },
}

local function check_analyses()
  for module, names in pairs(ANALYSES) do
    for _, name in ipairs(names) do
      wrap(require("dpwb.native." .. module), name, function(analysis, ...)
        ranks.agree("a fit", { session.seed(), ... })
        return analysis(...)
      end)
    end
  end
end

return function()
  handles.install()
  route_opening()
  route_default_files()
  route_system()
  route_replacing()
  check_analyses()
end
