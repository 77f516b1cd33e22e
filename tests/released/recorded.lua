local dpwb = require "dpwb"
local frame = dpwb.data.read_csv(arg[1])
print(#frame, math.random(1000))
frame:write_csv "copy.csv"
