-- Reading and writing frames whose rows are spread over the ranks.
local Frame = require "dpwb.data.frame"
local columns = require "dpwb.data.columns"
local csv = require "dpwb.data.csv"
local fail = require "dpwb.fail"
local files = require "dpwb.files"
local native_csv = require "dpwb.native.csv"
local native_ranks = require "dpwb.native.ranks"
local ranks = require "dpwb.ranks"
local schema = require "dpwb.schema"
local shards = require "dpwb.native.shards"

local distributed = {}

local PATHS = schema.list(files.path)

---@class dpwb.FileSummary
---@field path string
---@field rows integer
---@field frame dpwb.Frame with the file's columns and their texts, and none of its rows

---Reads every file once, on one rank each.
---@param paths string[]
---@param options table
---@return dpwb.FileSummary[]
local function summarize(paths, options)
  local own, count = ranks.place()
  local found = ranks.each("read_csv", function()
    local summaries = {}
    for i = own + 1, #paths, count do
      local frame, layout = csv.read(paths[i], options, { first = 1, last = 0 })
      summaries[i] = { path = paths[i], rows = layout.rows, frame = frame }
    end
    return summaries
  end)
  local all = {}
  for i = 1, #paths do
    all[i] = found[(i - 1) % count + 1][i]
  end
  return all
end

---@param a dpwb.FileSummary
---@param b dpwb.FileSummary
local function check_columns(a, b)
  for j, name in ipairs(a.frame._names) do
    if not b.frame._positions[name] then
      fail("%s has a column %q, and %s has none", a.path, name, b.path)
    end
    if columns.is_text(a.frame._columns[j]) and not columns.is_text(b.frame:column(name)) then
      local message =
        "column %q holds text in %s, and none in %s; `text = %q` reads it as text in all"
      fail(message, name, a.path, b.path, name)
    end
  end
end

---For each file, a frame of those of its rows that lie from `first` to `last` among all.
---@param summaries dpwb.FileSummary[]
---@param options table
---@param first integer
---@param last integer
---@return dpwb.Frame[]
local function read_range(summaries, options, first, last)
  local parts, before = {}, 0
  for i, file in ipairs(summaries) do
    local keep = { first = math.max(first - before, 1), last = math.min(last - before, file.rows) }
    parts[i] = file.frame
    before = before + file.rows
    if keep.first <= keep.last then
      local frame, layout = csv.read(file.path, options, keep)
      if layout.rows ~= file.rows then
        fail("%s has changed while it was read, or differs between the nodes", file.path)
      end
      parts[i] = frame
    end
  end
  return parts
end

---Appends all parts, the empty ones too, so that every rank codes the texts alike.
---@param parts dpwb.Frame[]
---@return dpwb.Frame
local function join(parts)
  while #parts > 1 do
    local count = #parts
    for i = 1, count, 2 do
      local upper = parts[i]
      local lower = parts[i + 1]
      parts[i], parts[i + 1] = nil, nil
      parts[(i + 1) // 2] = lower and upper:append(lower) or upper
    end
    collectgarbage()
  end
  return parts[1]
end

---@param paths string|string[]
---@param options table
---@return dpwb.Frame
function distributed.read(paths, options)
  local list = schema.check("the paths", PATHS, paths)
  local total = 0
  for _, path in ipairs(list) do
    if path == "-" then fail "a distributed frame is read from files, not from standard input" end
  end
  if options.max_rows and #list > 1 then fail "`max_rows` is for a single file" end
  ranks.agree("read_csv", { list, options })
  local summaries = summarize(list, options)
  for _, file in ipairs(summaries) do
    check_columns(summaries[1], file)
    check_columns(file, summaries[1])
    total = total + file.rows
  end
  local first, last = shards.range(total)
  local own
  ranks.each("read_csv", function()
    own = join(read_range(summaries, options, first, last))
  end)
  shards.distribute(own._columns, total)
  return rawset(Frame.new(own._names, own._columns), "_reading", own._reading)
end

---The pieces of a CSV file, which the ranks hand to rank 0 in turn. On the others they are empty.
---@param frame dpwb.Frame
---@param style table
---@return dpwb.Pieces
function distributed.pieces(frame, style)
  local own_columns, is_distributed = shards.own(frame._columns)
  if not is_distributed then return native_csv.pieces(frame._names, own_columns, style) end
  local own, count = ranks.place()
  style.without_header = own > 0
  local own_pieces = native_csv.pieces(frame._names, own_columns, style)
  local turn = 0
  return function()
    while turn < count do
      local piece = native_ranks.gather(turn == own and own_pieces() or "", "writing CSV", turn)
      if native_ranks.broadcast(piece:sub(1, 1)) ~= "" then return piece end
      turn = turn + 1
    end
    return nil
  end
end

return distributed
