-- Runs each example of the help topics, and each ```lua block of the manual, in an empty folder.
-- The blocks of one page run in turn and share their locals, as they would at the prompt.
local t = require "testing"
local topics = require "dpwb.topics"
require "dpwb.help.catalog"

local RUNNER = [[
  local scope = require("dpwb.repl.scope").new()
  scope:set("dpwb", require "dpwb")
  for _, path in ipairs(arg) do
    local code = assert(io.open(path)):read "a"
    local ok, message = pcall(function() assert(scope:compile(code))() end)
    if not ok then error(("%s\nin\n%s"):format(message, code), 0) end
  end]]

local function run(blocks)
  local words = { t.file("runner.lua", RUNNER) }
  for i, block in ipairs(blocks) do
    words[i + 1] = t.file(("block%d.lua"):format(i), block)
  end
  local format = 'cd "$(mktemp -d -p %s)" && $DPWB run --quiet %s 2>&1 >/dev/null </dev/null'
  local output, status = t.shell(format:format(t.file "", table.concat(words, " ")))
  if status ~= 0 then error(output, 0) end
end

t.test("a failing example is noticed", function()
  t.fails(function()
    run { "local a = 1", "error('a is ' .. a)" }
  end, "a is 1")
end)

for _, topic in ipairs(topics.all) do
  if topic.example then
    t.test("the example of " .. topic.name, function()
      run { topic.example }
    end)
  end
end

-- docs/api.md holds the topics' examples again.
for page in t.shell("find README.md docs -name '*.md' ! -name api.md"):gmatch "[^\n]+" do
  local blocks = {}
  for block in t.read(page):gmatch "```lua\n(.-)```" do
    table.insert(blocks, block)
  end
  if #blocks > 0 then t.test("the examples of " .. page, function()
    run(blocks)
  end) end
end
