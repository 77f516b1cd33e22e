-- Sends every path that a script or dpwb opens through a ledger.
local scheduler = require "dpwb.native.scheduler"
local files = require "dpwb.files"

---@param ledger dpwb.Ledger
---@return fun() unwatch
local function watch(ledger)
  local originals = {}

  ---@param holder table
  ---@param name string|integer
  ---@param wrapper fun(original: function, ...: any): ...
  local function wrap(holder, name, wrapper)
    local original = holder[name]
    table.insert(originals, { holder, name, original })
    holder[name] = function(...)
      return wrapper(original, ...)
    end
  end

  ---Replaces a function by one whose arguments have been through `route`.
  ---@param holder table
  ---@param name string
  ---@param route fun(...: any): ...
  local function reroute(holder, name, route)
    wrap(holder, name, function(original, ...)
      if type((...)) ~= "string" then return original(...) end
      return original(route(...))
    end)
  end

  local function reads(path, ...)
    return ledger:reading(path), ...
  end

  local function writes(path, ...)
    return ledger:writing(path), ...
  end

  reroute(_G, "dofile", reads)
  reroute(_G, "loadfile", reads)
  reroute(io, "lines", reads)
  reroute(io, "input", reads)
  reroute(io, "output", writes)
  reroute(io, "open", function(path, mode)
    if (mode or ""):find "^w" then return ledger:writing(path), mode end
    if (mode or ""):find "[a+]" then return ledger:updating(path), mode end
    return ledger:reading(path), mode
  end)
  reroute(os, "remove", function(path)
    return ledger:updating(path)
  end)
  reroute(os, "rename", function(from, to)
    return ledger:updating(from), ledger:writing(to)
  end)
  reroute(scheduler, "open_journal", function(path)
    return ledger:checkpointing(path)
  end)

  wrap(files, "write", function(write, path, contents)
    if path ~= "-" then
      return write(files.path.accept(path) and ledger:writing(path) or path, contents)
    end
    for piece in files.pieces_of(contents) do
      io.stdout:write(piece)
    end
  end)

  wrap(os, "tmpname", function(make)
    local path = make()
    ledger.temporary[path] = true
    return path
  end)

  -- The last searchers, for Lua files and C libraries, give the path that they found.
  for i = 3, #package.searchers do
    wrap(package.searchers, i, function(search, name)
      local loader, path = search(name)
      if type(loader) == "function" and type(path) == "string" then ledger:reading(path) end
      return loader, path
    end)
  end

  return function()
    for _, entry in ipairs(originals) do
      entry[1][entry[2]] = entry[3]
    end
  end
end

return watch
