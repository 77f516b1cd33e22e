-- The pieces of a page. Every string is escaped on its way in, and only these functions make markup.
local lists = require "dpwb.lists"
local text = require "dpwb.text"

local html = {}

---@class dpwb.Markup
---@field markup string

---Text, markup, or a list of these, in which false stands for nothing.
---@alias dpwb.Content any

local ENTITIES =
  { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }
local INLINE = { b = true, span = true, td = true, th = true, code = true }
local VOID = { img = true, source = true, meta = true }
local MOST_TABLE_ROWS = 200

---@param value any
---@return string
local function escape(value)
  return (tostring(value):gsub("[^\n]+", text.clean):gsub("[&<>\"']", ENTITIES))
end

---@param content dpwb.Content
---@return string
function html.render(content)
  if type(content) ~= "table" then return content and escape(content) or "" end
  if content.markup then return content.markup end
  local pieces = {}
  for k = 1, math.max(0, table.unpack(lists.sorted_keys(content))) do
    pieces[k] = html.render(content[k])
  end
  return table.concat(pieces)
end

---@param name string
---@param content dpwb.Content
---@param attributes? table<string, any>
---@return dpwb.Markup
function html.tag(name, content, attributes)
  local opening = "<" .. name
  for _, key in ipairs(lists.sorted_keys(attributes or {})) do
    opening = ('%s %s="%s"'):format(opening, key, escape(assert(attributes)[key]))
  end
  if VOID[name] then return { markup = opening .. ">\n" } end
  return {
    markup = ("%s>%s</%s>%s"):format(
      opening,
      html.render(content),
      name,
      INLINE[name] and "" or "\n"
    ),
  }
end

---Each item in a tag of its own.
---@param name string
---@param items dpwb.Content[]
---@param attributes? table<string, any>
---@return dpwb.Markup[]
function html.each(name, items, attributes)
  local tags = {}
  for _, k in ipairs(lists.sorted_keys(items)) do
    if items[k] then table.insert(tags, html.tag(name, items[k], attributes)) end
  end
  return tags
end

---Nothing if there is no content.
---@param heading string
---@param content dpwb.Content
---@return dpwb.Content
function html.section(heading, content)
  local body = html.render(content)
  return body ~= "" and html.tag("section", { html.tag("h2", heading), { markup = body } })
end

---@param columns dpwb.TextColumn[]
---@return dpwb.Markup
local function grid(columns)
  local head, rows = {}, lists.up_to(math.min(#columns[1].values, MOST_TABLE_ROWS))
  local lines = {}
  for j, column in ipairs(columns) do
    local cells, align = text.cells(column, rows)
    head[j] = html.tag("th", column.name, { class = align })
    for i, cell in ipairs(cells) do
      lines[i] = lines[i] or {}
      lines[i][j] = html.tag(j == 1 and "th" or "td", cell, { class = align })
    end
  end
  return html.tag(
    "table",
    { html.tag("thead", html.tag("tr", head)), html.tag("tbody", html.each("tr", lines)) }
  )
end

---A table that scrolls sideways where the screen is narrow. Its first column names the rows.
---@param heading string
---@param columns dpwb.TextColumn[]
---@param remark? string
---@return dpwb.Content
function html.table(heading, columns, remark)
  local count = #columns[1].values
  local cut = ("Shown are the first %d of %s."):format(MOST_TABLE_ROWS, text.count(count, "line"))
  return {
    html.tag("h3", heading),
    html.tag("div", grid(columns), { class = "scroll", tabindex = 0 }),
    html.each("p", { remark, count > MOST_TABLE_ROWS and cut }, { class = "remark" }),
  }
end

---Text as dpwb prints it.
---@param heading string
---@param printed string?
---@return dpwb.Content
function html.printed(heading, printed)
  return printed and { html.tag("h3", heading), html.tag("pre", printed, { tabindex = 0 }) }
end

local STYLE = [[
body { max-width: 52rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; color: #1c2126; background: #fff;
  font: 16px/1.5 system-ui, "Segoe UI", Arial, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; line-height: 1.2; margin: 0 0 .3rem }
h2 { font-size: 1.3rem; margin: 2.2rem 0 .8rem; padding-bottom: .2rem; border-bottom: 1px solid #d5dade }
h3 { font-size: 1rem; margin: 1.6rem 0 .4rem }
p { margin: .6rem 0 }
.lead { font-size: 1.2rem }
.remark, figcaption { color: #525b64; font-size: .9rem }
.caution { padding: .5rem .8rem; border-left: 4px solid #e69f00; background: #fdf5e3 }
.groups { list-style: none; padding: 0 }
.groups li { margin: .6rem 0; padding: .1rem 0 .1rem .8rem; border-left: 6px solid }
.groups span { display: block }
figure { margin: 0 0 2rem; break-inside: avoid }
img { display: block; max-width: 100%; height: auto }
.tiles { display: flex; flex-wrap: wrap; gap: .5rem 1rem }
.scroll, pre { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #e6e9ec; vertical-align: top }
thead th { border-bottom: 2px solid #aab2b9; vertical-align: bottom }
tbody th { font-weight: normal }
th:first-child { position: sticky; left: 0; padding-left: 0; background: #fff; max-width: 45vw; overflow: hidden; text-overflow: ellipsis }
.left { text-align: left }
.right { text-align: right }
td { white-space: nowrap }
pre { padding: .7rem; background: #f3f5f7; font-size: .85rem }
pre.call { white-space: pre-wrap }
@media (max-width: 520px) { table { font-size: .8rem } th, td { padding: .25rem .4rem } }
@media print { body { max-width: none; padding: 0 } h2, h3 { break-after: avoid } pre { white-space: pre-wrap } }
]]

-- A browser then refuses to run or fetch anything, whatever the page may hold.
local POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

---@param title string
---@param body dpwb.Content
---@return string
function html.page(title, body)
  local head = {
    html.tag("meta", nil, { charset = "utf-8" }),
    html.tag("meta", nil, { ["http-equiv"] = "Content-Security-Policy", content = POLICY }),
    html.tag("meta", nil, { name = "viewport", content = "width=device-width, initial-scale=1" }),
    html.tag("title", title),
    html.tag("style", { markup = STYLE }),
  }
  local whole = { html.tag("head", head), html.tag("body", { html.tag("h1", title), body }) }
  return "<!DOCTYPE html>\n" .. html.render(html.tag("html", whole, { lang = "en" }))
end

return html
