-- In a clone: luarocks --lua-version 5.4 make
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
    DPWB_MODULE_DIR = "$(LIBDIR)",
    DPWB_TESTS = "OFF",
  },
  copy_directories = {},
}
