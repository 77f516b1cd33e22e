std = "lua54"
max_line_length = false -- stylua's job
self = false
files["lua/types"] = { unused_args = false }
