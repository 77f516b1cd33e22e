-- Plots inside a page: each once for a desk, and once more with the lettering that a phone needs.
local html = require "dpwb.report.html"

local pictures = {}

local DESK, TILE = { width = 720, height = 460 }, { width = 400, height = 280 }
local PHONE = { width = 370, height = 400 }
local NARROW_SCREEN = "(max-width: 520px)"
local MOST_SVG_BYTES = 300000 -- a drawing of more points is smaller, and scrolls better, as a PNG
local MOST_NARROWED_PANELS = 3 -- side by side

local DIGITS = {}
for digit in ("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"):gmatch "." do
  table.insert(DIGITS, digit)
end

---@param piece string of up to three bytes
---@return string
local function encode_piece(piece)
  local bits = string.unpack(">I3", piece .. "\0\0")
  local four = DIGITS[(bits >> 18) + 1]
    .. DIGITS[(bits >> 12 & 63) + 1]
    .. DIGITS[(bits >> 6 & 63) + 1]
    .. DIGITS[(bits & 63) + 1]
  return four:sub(1, #piece + 1) .. ("="):rep(3 - #piece)
end

---As an image, a drawing shares no names with the others and can run nothing.
---@param plot dpwb.Plot
---@param width integer
---@param height integer
---@return string
local function address(plot, width, height)
  plot._figure.width, plot._figure.height = width, height
  local picture, kind = plot:_picture "svg", "svg+xml"
  if #picture > MOST_SVG_BYTES then
    picture, kind = plot:_picture "png", "png"
  end
  return ("data:image/%s;base64,%s"):format(kind, (picture:gsub("..?.?", encode_piece)))
end

---@param plot dpwb.Plot
---@param size {width: integer, height: integer}
---@param description string
---@return dpwb.Markup
local function image(plot, size, description)
  local source = address(plot, size.width, size.height)
  return html.tag(
    "img",
    nil,
    { src = source, width = size.width, height = size.height, alt = description }
  )
end

---@param plot dpwb.Plot
---@param caption string
---@return dpwb.Markup
function pictures.figure(plot, caption)
  local own = plot._figure
  local desk = { width = own.width or DESK.width, height = own.height or DESK.height }
  local narrow = { media = NARROW_SCREEN, width = PHONE.width, height = own.height or PHONE.height }
  narrow.width = math.max(narrow.width, (own.columns or 1) * narrow.width // MOST_NARROWED_PANELS)
  narrow.srcset = address(plot, narrow.width, narrow.height)
  local picture =
    html.tag("picture", { html.tag("source", nil, narrow), image(plot, desk, caption) })
  return html.tag("figure", { picture, html.tag("figcaption", caption) })
end

---Small plots side by side, which fit a phone as they are.
---@param plots dpwb.Plot[]
---@param caption string
---@return dpwb.Markup
function pictures.tiles(plots, caption)
  local images = {}
  for k, plot in ipairs(plots) do
    images[k] = image(plot, TILE, plot._figure.panels[1].x.label or caption)
  end
  return html.tag(
    "figure",
    { html.tag("div", images, { class = "tiles" }), html.tag("figcaption", caption) }
  )
end

return pictures
