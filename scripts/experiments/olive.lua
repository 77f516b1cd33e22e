-- Do mixtures find the three regions of 572 Italian olive oils, from their fatty acids alone?
-- The regions hold nine growing areas, so more than three groups is a fair answer too.
--   dpwb run olive.lua [--starts N] [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"

require("authenticity").run {
  title = "Italian olive oils",
  data = "olive",
  classes = "regions",
  groups = dpwb.range(1, 9),
  factors = dpwb.range(1, 4),
}
