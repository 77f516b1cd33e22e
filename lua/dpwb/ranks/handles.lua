-- Files that all ranks hold in common. Rank 0 has the real one and the others a stand-in, so what
-- the script writes is written once, and what it reads reaches every rank.
local fail = require "dpwb.fail"
local ranks = require "dpwb.ranks"

local handles = {}

---What an item of dpwb.map does to the world, kept until the items before it have had their turn.
---@class dpwb.Item
---@field writes table[] each with a handle's id, and then what was written to it
---@field exit fun(...: any) stands in for os.exit

---@type dpwb.Item?
handles.item = nil

local File = getmetatable(io.stdout).__index
local open, write = io.open, File.write

---@type table<file*, integer>
local ids = setmetatable({}, { __mode = "k" })
---@type table<integer, file*>
local by_id = setmetatable({}, { __mode = "v" })
local last_id = 0

---@param file file*
---@return file*
local function register(file)
  last_id = last_id + 1
  ids[file] = last_id
  by_id[last_id] = file
  return file
end

---Opens a common file.
---@param name string
---@param opener fun(...: any): file*? as io.open, and called on rank 0
---@param ... any
---@return file*?
---@return any ... why not
function handles.open(name, opener, ...)
  local file
  local function note_file(opened, ...)
    file = opened
    return opened ~= nil, ...
  end
  local is_open, problem, code = ranks.once(name, function(...)
    return note_file(opener(...))
  end, ...)
  if not is_open then return nil, problem, code end
  return register(file or assert(open("/dev/null", "w")))
end

---@param writes table[] of an item
function handles.replay(writes)
  for _, entry in ipairs(writes) do
    write(by_id[entry[1]], table.unpack(entry, 2))
  end
end

---@param file file*
---@param ... any
local function keep_write(file, ...)
  for i, piece in pairs { ... } do
    if type(piece) ~= "string" and type(piece) ~= "number" then
      fail("bad argument #%d to 'write' (string expected, got %s)", i, type(piece))
    end
  end
  table.insert(handles.item.writes, { ids[file], ... })
end

---@param name string
local function make_common(name)
  local method = File[name]
  File[name] = function(file, ...)
    if not ids[file] then return method(file, ...) end
    if handles.item then
      fail("under MPI an item of dpwb.map cannot %s a file that was opened outside it", name)
    end
    local _ <close> = name == "close" and ranks.place() > 0 and file or nil
    return ranks.once("file:" .. name, method, file, ...)
  end
end

function handles.install()
  for _, file in ipairs { io.stdin, io.stdout, io.stderr } do
    register(file)
  end
  for _, name in ipairs { "read", "seek", "close" } do
    make_common(name)
  end
  function File.write(file, ...)
    if not (handles.item and ids[file]) then return write(file, ...) end
    keep_write(file, ...)
    return file
  end
  local lines = File.lines
  function File.lines(file, ...)
    if not ids[file] then return lines(file, ...) end
    local formats = { ... }
    return function()
      return file:read(table.unpack(formats))
    end
  end
end

return handles
