-- The layers that docs/architecture.md draws are those of the code.
local t = require "testing"

-- Each folder's row in the page's table, counted from the top.
local function rows_of_folders()
  local rows, row = {}, 0
  for folders in t.read("docs/architecture.md"):gmatch "\n| (`src/[^|]+)" do
    row = row + 1
    for folder in folders:gmatch "`src/([^`]+)`" do
      rows[folder] = row
    end
  end
  return rows
end

local ROWS = rows_of_folders()

local function folder_of(path)
  for folder in pairs(ROWS) do
    if path:sub(1, #folder + 1) == folder .. "/" then return folder end
  end
  error(path .. " is in no folder of the table in docs/architecture.md")
end

t.test("a folder includes only its own files and those of lower layers", function()
  local includes = t.shell [[cd src && grep -r '^#include ".*/' .]]
  assert(includes ~= "", "no file includes another")
  for path, header in includes:gmatch '%./([^\n:]+):#include "([^"]+)"' do
    local own, other = folder_of(path), folder_of(header)
    assert(own == other or ROWS[other] > ROWS[own], ("%s includes %s"):format(path, header))
  end
end)

t.test("the EM loop and the search name no density", function()
  local words = { "density_named", "density/elliptical", "->tails" }
  for name in t.read("src/mixture/density/table.c"):gmatch "ROW%(([%w_]+_density)%)" do
    table.insert(words, name)
  end
  assert(#words > 3, "the table has no density")
  for _, word in ipairs(words) do
    local files = t.shell(("grep -rlF -e '%s' src/mixture/em src/mixture/search"):format(word))
    assert(files == "", ("%s is named in %s"):format(word, files))
  end
end)
