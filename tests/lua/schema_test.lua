local schema = require "dpwb.schema"
local t = require "testing"

local OPTIONS = schema.new {
  { "groups", schema.list(schema.integer { least = 1 }), "The counts.", default = 2 },
  { "metric", schema.choice { "squared", "manhattan" }, "The distance." },
  { "quiet", schema.boolean, "No notes.", default = true },
}

t.test("defaults are filled in, and a single value stands for a list", function()
  t.equal(OPTIONS:check(), { groups = { 2 }, quiet = true })
  t.equal(OPTIONS:check { groups = 3.0, quiet = false }, { groups = { 3 }, quiet = false })
end)

t.test("a bad option is named, at the caller's line, with the nearest right word", function()
  t.fails(function()
    OPTIONS:check { gropus = 3 }
  end, "schema_test.lua:", 'unknown option "gropus"; did you mean "groups"?')
  t.fails(function()
    OPTIONS:check { groups = { 1, 2.5 } }
  end, 'item 2 of option "groups" must be a whole number of at least 1, not 2.5')
  t.fails(function()
    OPTIONS:check { metric = "manhatan" }
  end, 'did you mean "manhattan"?')
end)
