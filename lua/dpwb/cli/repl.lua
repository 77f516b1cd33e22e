-- dpwb repl

---@type dpwb.Command
return {
  summary = "Explore at a prompt; so does dpwb alone.",
  details = "dpwb and help are ready to use, locals last, and _ is the last result. "
    .. "Tab completes names, options, columns and files. "
    .. "Ctrl-C clears the line or stops what is running, and Ctrl-D leaves.",
  operands = {},
  computes = true,
  run = function()
    require "dpwb.repl"()
  end,
}
