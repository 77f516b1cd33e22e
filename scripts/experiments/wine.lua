-- Do mixtures find the three cultivars among 178 Italian wines, from their chemistry alone?
--   dpwb run wine.lua [--starts N] [--figures FOLDER]
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local dpwb = require "dpwb"

require("authenticity").run {
  title = "Italian wines",
  data = "wine",
  classes = "cultivars",
  groups = dpwb.range(1, 5),
  factors = dpwb.range(1, 5),
}
