-- Calls of the program in the scratch folder, and the small files that they read.
local t = require "testing"

local cases = {}

cases.QUICK = "--models EEE --groups 2 --starts 1"

-- Runs in the scratch folder. Returns the output with standard error merged in, and the status.
function cases.call(format, ...)
  return t.shell(("cd %s && ($DPWB %s) 2>&1"):format(t.file "", format:format(...)))
end

function cases.succeeds(...)
  local output, status = cases.call(...)
  t.equal(status, 0, output)
  return output
end

function cases.refused(status, command, ...)
  local output, found = cases.call("%s", command)
  t.equal(found, status, output)
  t.contains(output, ...)
end

function cases.lines_of(name)
  local lines = {}
  for line in t.read(t.file(name)):gmatch "(.-)\n" do
    table.insert(lines, line)
  end
  return lines
end

-- Writes a header and 40 rows. In the pattern, {x} and {y} are measurements, of two groups that
-- take turns; {i} counts the rows and {class} names the group.
function cases.write(name, header, pattern, edit)
  local lines = { header }
  for i = 1, 40 do
    local cells = { i = i, class = i % 2 == 0 and "even" or "odd", third = i % 3 }
    cells.x = ("%.3f"):format(10 * (i % 2) + math.sin(i))
    cells.y = ("%.2f"):format(5 + math.cos(i * i))
    lines[i + 1] = pattern:gsub("{(%l+)}", cells)
  end
  if edit then edit(lines) end
  t.file(name, table.concat(lines, "\n") .. "\n")
  return lines
end

return cases
