-- Standard errors, tests and tables: methods of fits and grids, and mixture.test_groups.
require "dpwb.evidence.bootstrap"
require "dpwb.evidence.relate"
require "dpwb.evidence.table"

return { test_groups = require("dpwb.evidence.ratio_test").run }
