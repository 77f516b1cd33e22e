-- The pages on methods and the code lead to each other. A page links a function as [`name`](../file),
-- and the comment above that function names the page and section, as in "docs/methods.md: Section."
local t = require "testing"

local PAGES = { "docs/methods.md", "docs/dirichlet-methods.md" }

-- Each section's text, under the words by which a comment names it.
local function sections()
  local found = {}
  for _, page in ipairs(PAGES) do
    for title, body in (t.read(page):gsub("\n## ", "\0\1") .. "\0"):gmatch "\1([^\n]+)([^\0]*)" do
      found[("%s: %s."):format(page, title)] = body
    end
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

t.test("every function that a page names exists, and names its section", function()
  local count = 0
  for mark, body in pairs(sections()) do
    for name, path in body:gmatch "%[`([^`]+)`%]%(%.%./([^)]+)%)" do
      local comment = comment_above(path, name) or error(("%s has no %s"):format(path, name))
      assert(comment:find(mark, 1, true), ("the comment on %s lacks %q"):format(name, mark))
      count = count + 1
    end
  end
  assert(count > 0, "the page links no function")
end)

t.test("every file that a page links exists", function()
  for _, page in ipairs(PAGES) do
    for path in t.read(page):gmatch "`?%]%(([%w_./-]+)[#)]" do
      t.read("docs/" .. path)
    end
  end
end)

t.test("every section that a comment names exists, and links that file", function()
  local bodies, marks = sections(), t.shell "grep -r 'methods.md: ' src lua"
  assert(marks ~= "", "no comment names a section")
  for path, mark in marks:gmatch "([^\n:]+):[^\n]*(docs/[%a-]*methods%.md: [^\n]+%.)\n" do
    t.contains(bodies[mark] or error(("%s names no section: %s"):format(path, mark)), path)
  end
end)
