---@meta dpwb.native.csv

local csv = {}

---Stands on either side of an option in the message of csv.read.
---@type string
csv.option_mark = ""

---For a file that cannot be read it returns nil and a message.
---@param pieces dpwb.Pieces
---@param settings table
---@return string[]? names
---@return any columns
---@return dpwb.CsvLayout
function csv.read(pieces, settings) end

---As much as could be converted, and whether that is all; nil for an unknown encoding.
---@param bytes string
---@param encoding string
---@return string?
---@return boolean?
function csv.to_utf8(bytes, encoding) end

---@param names string[]
---@param columns dpwb.Sequence[]
---@param style {separator: string, decimal: string, rounding?: number, bare_numbers?: boolean}
---@param copy? userdata of a file with as many rows, each of which comes before the row's cells
---@return dpwb.Pieces
function csv.pieces(names, columns, style, copy) end

return csv
