local catalog = require "dpwb.help.catalog"
local dpwb = require "dpwb"
local help = require "dpwb.help"
local t = require "testing"
local topics = require "dpwb.topics"

t.test("the generated files are current", function()
  local output, status = t.shell "$DPWB scripts/generate.lua --check 2>&1"
  assert(status == 0, output)
end)

t.test("every public module, function and method has a topic", function()
  local missing = {}
  -- A result type also holds constructors, which take no self and are not for users.
  local function check(topic, holder)
    for name, member in pairs(holder) do
      local is_public = type(member) == "function" and not name:find "^_"
      if catalog.is_type(topic) then
        is_public = is_public and debug.getlocal(member, 1) == "self"
      end
      if is_public and not topics.of[member] then
        table.insert(missing, topic.name .. "." .. name)
      end
    end
  end
  for _, name in ipairs(catalog.parts) do
    if package.loaded["dpwb." .. name] and not topics.of[dpwb[name]] then
      table.insert(missing, name)
    end
  end
  for subject, topic in pairs(topics.of) do
    if type(subject) == "table" then
      check(topic, subject)
      local methods = rawget(subject, "__index")
      if type(methods) == "table" and methods ~= subject then check(topic, methods) end
    end
  end
  t.equal(table.concat(missing, ", "), "", "the list of those without")
end)

t.test("every topic has its own name, a place in the reference, and an example", function()
  local placed = {}
  for _, section in ipairs(catalog.sections) do
    placed[section.name] = section
    for _, member in ipairs(catalog.members(section)) do
      placed[member.name] = member
    end
  end
  for _, topic in ipairs(topics.all) do
    assert(placed[topic.name] == topic, topic.name .. " is described twice, or its owner never")
    assert(topic.example or not topic.call, topic.name .. " has no example")
    t.contains(help.text(topic.name, math.maxinteger), catalog.title(topic), topic.summary)
  end
end)

t.test("help finds a function, a result, a name and a part of one", function()
  local page = help.text(dpwb.data.read_csv, 100)
  t.contains(page, "dpwb.data.read_csv(path", "Options:\n  separator", "Example:")
  for _, name in ipairs { "data.read_csv", "dpwb.data.read_csv", "read_csv" } do
    t.equal(t.shell("$DPWB help " .. name), page .. "\n")
  end
  t.contains(help.text(dpwb.data.example "wine", 100), "Methods:", "select")
  t.contains(help.text("separator", 100), 'Topics for "separator"', "data.read_csv")
  t.contains(t.shell "$DPWB help run", "Usage: dpwb run")
end)

t.test("an unknown topic is a wrong call that names the nearest", function()
  local output, status = t.shell "$DPWB help data.raed_csv 2>&1"
  t.contains(output, 'no help on "data.raed_csv"; did you mean "data.read_csv"?')
  t.equal(status, 2)
  t.fails(function()
    help.show(print)
  end, "no help on a function")
end)

t.test("the words that statisticians look for lead to their functions", function()
  for word, topic in pairs {
    bootstrap = "fit:bootstrap",
    latent = "mixture.fit",
    categorical = "mixture.fit",
    uncertainty = "prediction",
  } do
    t.contains(t.shell("$DPWB help " .. word), topic)
  end
end)
