-- Writes the files that follow from the help topics and the commands:
--   scripts/run scripts/generate.lua
-- With --check it writes nothing, and fails if one of them is out of date.
local annotations = require "generate.annotations"
local manual = require "generate.manual"
local python = require "generate.python"
local r = require "generate.r"
local reference = require "generate.reference"

local root = (arg[0]:match "^.*/" or "") .. "../"

---@param path string
---@return string
local function read(path)
  local file <close> = io.open(root .. path, "rb")
  return file and file:read "a" or ""
end

---The file with new text between its two marker lines.
---@param path string
---@param text string
---@return string
local function with_block(path, text)
  local before, after = read(path):match "^(.-Begin generated[^\n]*\n).-([^\n]*End generated.*)$"
  return assert(before, path .. " has lost its markers") .. text .. after
end

local generated = {
  ["docs/api.md"] = reference,
  ["docs/command-line.md"] = with_block("docs/command-line.md", manual.markdown()),
  ["docs/dpwb.1"] = with_block("docs/dpwb.1", manual.roff()),
  ["lua/types/options.lua"] = annotations,
}
for _, package in ipairs { python, r } do
  for path, text in pairs(package) do
    generated[path] = text
  end
end

local stale = {}
for path, text in pairs(generated) do
  if read(path) ~= text then
    table.insert(stale, path)
    if arg[1] ~= "--check" then
      assert(assert(assert(io.open(root .. path, "wb")):write(text)):close())
      print("wrote " .. path)
    end
  end
end

if arg[1] == "--check" and #stale > 0 then
  print(("Out of date: %s"):format(table.concat(stale, ", ")))
  print "Run `scripts/run scripts/generate.lua` and commit the result."
  os.exit(1, true)
end
