-- The command line of every experiment: --figures FOLDER, and any flags of its own.
--
--   package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path -- for a stock Lua
--   local figure, options = require "figures" { { "replicates", kind, "Its help.", default = 20 } }
--   figure("wine-bic", function()
--     return dpwb.plot.criteria(grid)
--   end)
require "dpwb"
local flags = require "dpwb.cli.flags"
local note = require "dpwb.note"
local schema = require "dpwb.schema"

local FORMATS = schema.list(schema.choice { "svg", "png", "pdf" })

---@type dpwb.Option[]
local OPTIONS = {
  { "figures", require("dpwb.files").path, "The folder for the figures; it is made if need be." },
  { "figure_format", FORMATS, "Their format: svg (the default), png or pdf.", default = "svg" },
}

---@param accepted dpwb.Schema
---@param status integer
---@param complaint? string
local function leave_with_usage(accepted, status, complaint)
  local stream = complaint and io.stderr or io.stdout
  stream:write(complaint and complaint .. "\n" or "", "The flags of ", arg[0], ":\n")
  for _, option in ipairs(accepted.options) do
    stream:write(("  %-16s  %s\n"):format(flags.name(option), option[3]))
  end
  os.exit(status)
end

---@param accepted dpwb.Schema
---@return table
local function read_flags(accepted)
  local is_read, result, operands = pcall(flags.parse, accepted, arg)
  if not result then leave_with_usage(accepted, 0) end
  ---@cast result table
  if not is_read then leave_with_usage(accepted, 2, result.wrong_call) end
  if operands and operands[1] then
    leave_with_usage(accepted, 2, ('unexpected argument "%s"'):format(operands[1]))
  end
  return result
end

---@param own_options? dpwb.Option[]
---@return fun(name: string, make: fun(): table) figure saves what `make` plots, if a folder is named
---@return table options
return function(own_options)
  local options = read_flags(schema.new(own_options or {}, OPTIONS))
  local folder = options.figures
  if folder and not os.execute(("mkdir -p -- '%s'"):format(folder:gsub("'", [['\'']]))) then
    os.exit(1)
  end
  local function figure(name, make)
    if not folder then return end
    local plot = make()
    for _, format in ipairs(options.figure_format) do
      local path = ("%s/%s.%s"):format(folder, name, format)
      plot:save(path)
      note("saved %s", path)
    end
  end
  return figure, options
end
