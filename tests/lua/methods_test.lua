-- docs/methods.md and the code lead to each other. The page links a function as [`name`](../file),
-- and the comment above that function says "docs/methods.md: Section."
local t = require "testing"

local PAGE = t.read "docs/methods.md"

local function sections()
  local found = {}
  for title, body in (PAGE:gsub("\n## ", "\0\1") .. "\0"):gmatch "\1([^\n]+)([^\0]*)" do
    found[title] = body
  end
  return found
end

-- The comment lines right above a function's definition, or nil if the file has no such function.
local function comment_above(path, name)
  local head, comment = "^%a[%w_ *]*[ *]" .. name:gsub("%p", "%%%0") .. "%(", ""
  for line in io.lines(path) do
    if line:find(head) then return comment end
    comment = (line:find "^//" or line:find "^%-%-") and comment .. line or ""
  end
end

t.test("every function that the page names exists, and names its section", function()
  local count = 0
  for title, body in pairs(sections()) do
    for name, path in body:gmatch "%[`([^`]+)`%]%(%.%./([^)]+)%)" do
      local comment = comment_above(path, name) or error(("%s has no %s"):format(path, name))
      local mark = ("docs/methods.md: %s."):format(title)
      assert(comment:find(mark, 1, true), ("the comment on %s lacks %q"):format(name, mark))
      count = count + 1
    end
  end
  assert(count > 0, "the page links no function")
end)

t.test("every file that the page links exists", function()
  for path in PAGE:gmatch "`?%]%(([%w_./-]+)[#)]" do
    t.read("docs/" .. path)
  end
end)

t.test("every section that a comment names exists, and links that file", function()
  local bodies, marks = sections(), t.shell "grep -r 'docs/methods.md: ' src lua"
  assert(marks ~= "", "no comment names a section")
  for path, title in marks:gmatch "([^\n:]+):[^\n]*methods%.md: ([^\n]+)%.\n" do
    t.contains(bodies[title] or error(("%s names no section: %s"):format(path, title)), path)
  end
end)
