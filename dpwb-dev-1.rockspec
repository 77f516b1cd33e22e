-- `luarocks make` builds the clone that it runs in. For `luarocks install`, put a repository's URL
-- in source.url, as docs/install.md shows.
rockspec_format = "3.0"
package = "dpwb"
version = "dev-1"
source = { url = "git+file://." }
description = {
  summary = "Workbench for model-based and Dirichlet-process clustering",
  license = "GPL-3.0-or-later",
}
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "cmake",
  variables = {
    CMAKE_INSTALL_PREFIX = "$(PREFIX)",
    DPWB_LIBRARY = "OFF",
    DPWB_MODULE_DIR = "$(LIBDIR)",
    DPWB_MPI = "OFF", -- LuaRocks would move the plug-in to where dpwb does not look
    DPWB_TESTS = "OFF",
  },
  copy_directories = {},
}
