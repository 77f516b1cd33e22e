-- Checkpoints aside, dpwb's modules read every file through `open` and write it through `write`.
local fail = require "dpwb.fail"
local ledger = require "dpwb.ledger"
local native = require "dpwb.native.files"
local schema = require "dpwb.schema"

local files = {}

local PIECE_BYTES = 1 << 18

---A path to check with schema.check. "-" is standard input or output.
files.path = schema.kind("a file name", "string", function(value)
  return type(value) == "string" and value ~= "" and not value:find "\0"
end)

---Each call gives the next piece of a file, or nil at its end.
---@alias dpwb.Pieces fun(): string?

---The pieces of contents that may be one text.
---@param contents string|dpwb.Pieces
---@return dpwb.Pieces
function files.pieces_of(contents)
  if type(contents) ~= "string" then return contents end
  local rest = { contents }
  return function()
    return table.remove(rest)
  end
end

---What messages call the file.
---@param path string
---@return string
function files.name(path)
  return path == "-" and "standard input" or path
end

---Opens a file for reading in pieces. Hold the second result in a <close> variable.
---@param path string
---@return dpwb.Pieces
---@return file*?
function files.open(path)
  schema.check("the path", files.path, path)
  ---@type file*?, string?
  local file, problem = io.stdin, nil
  if path ~= "-" then
    ledger.reading(path) -- as io.open does not in a stock Lua
    file, problem = io.open(path, "rb")
  end
  if not file then fail("cannot read %s", problem) end
  ---@cast file file*
  local function next_piece()
    local piece, reason = file:read(PIECE_BYTES)
    if reason then fail("cannot read %s: %s", files.name(path), reason) end
    return piece
  end
  return next_piece, path ~= "-" and file or nil
end

---The whole of a file.
---@param path string
---@param most_bytes? integer a longer file is refused, without reading the rest of it
---@return string
function files.read(path, most_bytes)
  local next_piece, _ <close> = files.open(path)
  local pieces, size = {}, 0
  for piece in next_piece do
    size = size + #piece
    if size > (most_bytes or size) then
      fail("%s is over the limit of %d MiB", files.name(path), most_bytes >> 20)
    end
    table.insert(pieces, piece)
  end
  return table.concat(pieces)
end

local FORMATS = {
  csv = "CSV",
  tsv = "CSV",
  json = "JSON",
  html = "HTML",
  htm = "HTML",
  lua = "a script",
  xlsx = "a workbook",
  xlsm = "a workbook",
  xls = "a workbook",
  ods = "a workbook",
}

---What the ending of a path says that the file holds.
---@param path string
---@return string?
function files.format(path)
  return FORMATS[path:lower():match "%.(%l+)$"]
end

---Refuses to write under the name of another kind of file, which may well be the user's data.
---@param path string
---@param format "CSV"|"JSON"|"HTML"
function files.check_ending(path, format)
  local named = files.format(schema.check("the path", files.path, path))
  if named and named ~= format then
    local message = "%s is named as %s, but would hold %s; end its name in .%s"
    fail(message, path, named, format, format:lower())
  end
end

---Writes through io.stdout, where a record or an item of dpwb.map takes note of it.
---@param contents string|dpwb.Pieces
function files.print(contents)
  for piece in files.pieces_of(contents) do
    io.stdout:write(piece)
  end
end

---Replaces a file atomically: after any failure the old contents are still there.
---@param path string
---@param contents string|dpwb.Pieces
function files.write(path, contents)
  schema.check("the path", files.path, path)
  if path == "-" and ledger.is_recording then return files.print(contents) end
  native.replace(path == "-" and "/dev/stdout" or path, files.pieces_of(contents))
end

return files
