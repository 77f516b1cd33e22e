-- dpwb verify
local cli = require "dpwb.cli"

---@param before dpwb.Record
---@param now dpwb.Record
---@return integer status
local function report(before, now)
  local compare = require "dpwb.record.compare"
  local text = require "dpwb.text"
  local differences = compare.results(before, now)
  if #differences == 0 then
    local read = text.count(#now.read, "file")
    local written = text.count(#now.written, "file")
    print(("The rerun is the same: its output, %s read and %s written."):format(read, written))
  else
    print("The rerun differs:\n  " .. table.concat(differences, "\n  "))
  end
  for _, circumstance in ipairs(compare.circumstances(before, now)) do
    print("Note: " .. circumstance .. ".")
  end
  return #differences == 0 and 0 or 1
end

---@type dpwb.Command
return {
  summary = "Repeat a recorded run, and say what differs.",
  details = "The files that the run wrote are left as they are. The status is 1 if an input, "
    .. "the output or a written file differs.",
  operands = { "run.json" },
  example = "dpwb run --record run.json study.lua\ndpwb verify run.json",
  run = function(_, path)
    local record = require "dpwb.record"
    local before = record.load(path)
    record.enter_folder(before, path)
    return cli.dispatch(before.command, function()
      local finish = record.start(before.command, before)
      cli.finally(function(status)
        local now = finish(status)
        return status == cli.INTERRUPTED and status or report(before, now)
      end)
    end)
  end,
}
