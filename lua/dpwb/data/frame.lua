-- The frame type with all of its methods. Frame.new(names, columns) makes one; Frame.is tells one.
local Frame = require "dpwb.data.object"

require "dpwb.data.rows"
require "dpwb.data.standardize"
require "dpwb.data.csv"
require "dpwb.data.format"

return Frame
