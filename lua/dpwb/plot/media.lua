-- The formats that a figure is drawn in: their size, their lettering, and gnuplot's terminal.
local lettering = require "dpwb.plot.lettering"
local text = require "dpwb.text"

local media = {}

local WIDTH, HEIGHT = 640, 440
local FONT_PIXELS, PIXELS_PER_INCH, PNG_ZOOM = 13, 96, 3
local POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
local LINE_HEIGHT = 1.3 -- against the font's size
local USUAL_LETTER, WIDE_EXTRA, NARROW_SAVING = 0.57, 0.17, 0.25 -- widths against the font's size
local MOST_NAMED_LINES = 40 -- up to which a terminal gives each named row its own line
local FEWEST_LINES, LINES_PER_PANEL, LINES_AROUND_PANELS, LINES_AROUND_NAMES = 21, 8, 4, 9
local KEY_EXTRA = 4 -- characters for a key's symbol and gaps
local WIDEST_TERMINAL, NARROWEST_TERMINAL = 100, 40

---@class dpwb.plot.Medium
---@field width number
---@field height number
---@field line number the height of a line of text
---@field measure fun(line: string): number
---@field terminal string gnuplot's
---@field finish fun(picture: string): string
---@field point_size? number gnuplot's, for a mark of the usual size
---@field pointed_size? number of triangles and diamonds that look as large
---@field is_terminal? boolean

---An estimate for Arial, on the wide side.
---@param line string
---@return number
local function measure_pixels(line)
  local _, wide = line:gsub("[A-Zmw%%@]", "")
  local _, narrow = line:gsub("[ijlt .,:;'()]", "")
  return (USUAL_LETTER * text.display_width(line) + WIDE_EXTRA * wide - NARROW_SAVING * narrow)
    * FONT_PIXELS
end

---The sizes of marks and lines are matched by eye, so that the formats look alike.
---@type table<string, fun(width: integer, height: integer): table>
local FORMATS = {}

function FORMATS.svg(width, height)
  return {
    terminal = ("svg size %d,%d font 'Arial,%d'"):format(width, height, FONT_PIXELS),
    point_size = 0.66,
    pointed_size = 0.95,
    finish = function(picture)
      picture = picture:gsub("<title>[^<]*</title>", ""):gsub("%]%]>", "]]&gt;")
      -- A quarter of a small figure is groups with nothing in them.
      return (picture:gsub("<g fill[^>]*>%s*</g>\n", ""):gsub("\n%s+", "\n"):gsub("\t", ""))
    end,
  }
end

function FORMATS.png(width, height)
  local format = "pngcairo size %d,%d font 'Arial,%d' fontscale %g linewidth %d"
  local zoom = PNG_ZOOM
  return {
    terminal = format:format(
      width * zoom,
      height * zoom,
      FONT_PIXELS,
      POINTS_PER_PIXEL * zoom,
      zoom
    ),
    point_size = 0.95 * zoom,
    pointed_size = 1.2,
    finish = tostring,
  }
end

function FORMATS.pdf(width, height)
  local format = "pdfcairo size %gin,%gin font 'Arial,%d' fontscale 0.5625 linewidth 1.4"
  return {
    terminal = format:format(width / PIXELS_PER_INCH, height / PIXELS_PER_INCH, FONT_PIXELS),
    point_size = 0.72,
    pointed_size = 1.2,
    finish = function(picture)
      -- Spaces keep the offsets in the file's index true.
      return (
        picture:gsub("/CreationDate %b()", function(stamp)
          return (" "):rep(#stamp)
        end)
      )
    end,
  }
end

---@param format string
---@return boolean
function media.is_format(format)
  return FORMATS[format] ~= nil
end

---@param figure dpwb.plot.Figure
---@param format string
---@return dpwb.plot.Medium
function media.page(figure, format)
  local width, height = figure.width or WIDTH, figure.height or HEIGHT
  local medium = FORMATS[format](width, height)
  medium.terminal = medium.terminal .. " noenhanced background '#ffffff'"
  medium.width, medium.height = width, height
  medium.point_size = medium.point_size * math.min(width / WIDTH, 1) ^ 0.5
  medium.line = LINE_HEIGHT * FONT_PIXELS
  medium.measure = measure_pixels
  return medium
end

---@param picture string
---@return string
local function trim_lines(picture)
  local lines = {}
  for line in picture:gmatch "[^\n\f]+" do
    local shown = line:gsub("\27%[[%d;]*m", "")
    if shown:find "%S" then
      table.insert(lines, text.has_color and line:match "^.*[^ ]" or shown:match "^.*%S")
    end
  end
  return table.concat(lines, "\n") .. (text.has_color and "\27[0m" or "")
end

---@param figure dpwb.plot.Figure
---@return dpwb.plot.Medium
function media.terminal(figure)
  local width = math.max(math.min(text.width, WIDEST_TERMINAL), NARROWEST_TERMINAL) - 1
  local names = 0
  for _, entry in ipairs(figure.legend or {}) do
    names = names + math.min(#entry.name, lettering.LONGEST_KEY) + KEY_EXTRA
  end
  local words = #table.concat(figure.notes, " ") + #(figure.title or "") + names
  local height = math.max(FEWEST_LINES, LINES_AROUND_PANELS + LINES_PER_PANEL * (figure.rows or 1))
    + words // width
  local named_rows = figure.panels[1].y.names
  if named_rows and #named_rows <= MOST_NAMED_LINES then
    height = #named_rows + LINES_AROUND_NAMES
  end
  local colors = text.has_color and "ansi256" or "mono"
  return {
    terminal = ("dumb size %d,%d nofeed noenhanced aspect 1 %s"):format(width, height, colors),
    finish = trim_lines,
    width = width,
    height = height,
    line = 1,
    measure = text.display_width,
    is_terminal = true,
  }
end

return media
