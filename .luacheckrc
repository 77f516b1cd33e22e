std = "lua54"
max_line_length = false -- stylua's job
self = false
ignore = { "581" } -- `not (x < y)` is how a test catches NaN too
files["lua/types"] = { unused_args = false }
