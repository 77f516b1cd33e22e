-- The record of a run: how it was called, and checksums of what went in and what came out.
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local intercept = require "dpwb.intercept"
local json = require "dpwb.native.json"
local ledger = require "dpwb.ledger"
local native = require "dpwb.native.record"
local paths = require "dpwb.native.files"
local schema = require "dpwb.schema"
local session = require "dpwb.native.session"

local record = {}

local FORMAT = "dpwb run 1"

---@alias dpwb.FileChecksum {path: string, sha256: string}
---@alias dpwb.RecordedOutput {sha256: string, bytes: integer, lines: string[]}

---@class dpwb.Record
---@field format string
---@field version string
---@field kernels string
---@field blas_core string
---@field command string[] the words after the program's name
---@field directory? string where it ran, as seen from the record's folder
---@field seed integer
---@field threads integer
---@field read dpwb.FileChecksum[]
---@field written dpwb.FileChecksum[]
---@field output dpwb.RecordedOutput
---@field status integer

---@return dpwb.RecordedOutput
local function finish_output()
  local checksum, size, start = native.finish_output()
  local lines = {}
  for line in (size > #start and start:match "^.*\n" or start):gmatch "[^\n]*\n?" do
    table.insert(lines, utf8.len(line) and (line:gsub("\n$", "")) or "(not UTF-8)")
  end
  return { sha256 = checksum, bytes = size, lines = lines }
end

---Starts to watch the run. The function that it returns ends that, given the exit status.
---@param command string[]
---@param rehearsed? dpwb.Record a run to repeat, without output and without changing any file
---@return fun(status: integer): dpwb.Record
function record.start(command, rehearsed)
  intercept.install()
  ledger.restart(true, rehearsed and assert(native.make_scratch_folder()))
  if rehearsed then ledger.hide(rehearsed.written, rehearsed.read) end
  local seed, threads = session.seed(), session.threads()
  native.start_output(rehearsed ~= nil)
  return function(status)
    local output = finish_output() -- which flushes the files too
    local read, written = ledger.finish()
    return {
      format = FORMAT,
      version = session.version,
      kernels = session.kernels,
      blas_core = session.blas_core,
      command = command,
      seed = seed,
      threads = threads,
      output = output,
      read = read,
      written = written,
      status = status,
    }
  end
end

---@param path string
---@return string
local function folder_of(path)
  return (path:match "^.*/" or "") .. "."
end

---The way from one absolute folder to another.
---@param from string
---@param to string
---@return string
local function relative_path(from, to)
  local way = ""
  from, to = from:gsub("/?$", "/", 1), to:gsub("/?$", "/", 1)
  while to:sub(1, #from) ~= from do
    from, way = from:match "^(.*/)[^/]+/$", way .. "../"
  end
  way = (way .. to:sub(#from + 1)):sub(1, -2)
  return way == "" and "." or way
end

---Records the run into a file when it ends. What would prevent that is an error now.
---@param command string[]
---@param path string
---@return fun(status: integer)
function record.into_file(command, path)
  local folder = paths.real_path(folder_of(path))
  if not folder or paths.is_special(path) then fail("cannot write the record to %s", path) end
  local old <close> = io.open(path, "rb")
  if old and old:read(0) and not pcall(record.load, path) then
    fail("%s is not the record of a run, so --record will not replace it", path)
  end
  local directory = relative_path(folder, assert(paths.real_path "."))
  local finish = record.start(command)
  return function(status)
    local run = finish(status)
    run.directory = directory
    files.write(path, json.encode(run))
  end
end

---@param fields table<string, dpwb.Kind>
---@return dpwb.Kind
local function record_of(fields)
  return schema.kind("a record", "table", function(value)
    for name, kind in pairs(fields) do
      if type(value) ~= "table" or kind.accept(value[name]) == nil then return false end
    end
    return true
  end)
end

---@param item dpwb.Kind
---@return dpwb.Kind
local function list_of(item)
  return schema.kind("a list", "table", function(value)
    return type(value) == "table"
      and (next(value) == nil or #value > 0 and schema.list(item).accept(value))
  end)
end

local FILES = list_of(record_of { path = schema.string, sha256 = schema.string })
local FIELDS = {
  command = list_of(schema.string),
  directory = schema.string,
  read = FILES,
  written = FILES,
  output = record_of {
    sha256 = schema.string,
    bytes = schema.integer(),
    lines = list_of(schema.string),
  },
  status = schema.integer(),
}

---@param path string
---@return dpwb.Record
function record.load(path)
  local run, problem = json.decode(files.read(path))
  if problem then fail("%s is not the record of a run: %s", path, problem) end
  if type(run) ~= "table" or run.format ~= FORMAT then
    fail('%s is not the record of a run: its "format" is not "%s"', path, FORMAT)
  end
  for name, kind in pairs(FIELDS) do
    if kind.accept(run[name]) == nil then fail('%s is damaged: see its "%s"', path, name) end
  end
  return run
end

---Moves to the folder of the recorded run, unless the record has been moved away from that.
---@param run dpwb.Record
---@param path string of the record
function record.enter_folder(run, path)
  local folder, first = folder_of(path) .. "/" .. run.directory, run.read[1] and run.read[1].path
  local is_there = not first or first:find "^/" or paths.checksum(folder .. "/" .. first)
  if is_there then native.change_folder(folder) end
end

return record
