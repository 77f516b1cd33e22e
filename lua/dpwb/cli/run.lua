-- dpwb run
local cli = require "dpwb.cli"
local flags = require "dpwb.cli.flags"

---Sets `arg` as lua does: the script at 0, its arguments above, and the rest of the line below.
---@param argument_count integer
local function set_arg(argument_count)
  local words = { [0] = cli.program, table.unpack(cli.words) }
  _G.arg = table.move(words, 0, #words, argument_count - #words, {})
end

---@param path string
---@return function
local function load_script(path)
  local script, message = loadfile(path ~= "-" and path or nil, "t")
  if script then return script end
  if tostring(message):find "^cannot " then flags.reject("%s", message) end
  if require("dpwb.files").format(path) == "CSV" then
    flags.reject("%s is not a Lua script; did you mean 'dpwb cluster %s'?", path, path)
  end
  error(message, 0)
end

---@type dpwb.Command
return {
  summary = "Run a Lua script.",
  details = "The word run may be left out. What follows the script is its own, in `arg` and `...`. "
    .. "A script of - is read from standard input. `require` looks beside the script first.",
  operands = { "script.lua", "[arguments...]" },
  computes = true,
  example = "dpwb run --seed 7 study.lua wine.csv",
  run = function(_, path, ...)
    set_arg(select("#", ...))
    local folder = path:match "^[^;?]*/"
    if folder then
      package.path = ("%s?.lua;%s?/init.lua;%s"):format(folder, folder, package.path)
    end
    require("dpwb.intercept").install()
    load_script(path)(...)
  end,
}
