# What `cmake --install` installs, and the Debian package that `cpack` makes of it.
set(DPWB_MODULE_DIR lib/lua/5.4 CACHE STRING "Where a stock Lua looks for dpwb.so")

install(TARGETS dpwb)
install(TARGETS dpwb_module DESTINATION ${DPWB_MODULE_DIR})
install(DIRECTORY scripts/experiments DESTINATION ${CMAKE_INSTALL_DATADIR}/dpwb)
install(FILES docs/dpwb.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
# The manual keeps its layout, so that its links hold. It carries the credits of the bundled data.
install(DIRECTORY docs data TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.svg)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The dpwb project")
set(CPACK_PACKAGE_DESCRIPTION
  "Fits Gaussian, t and factor-analytic mixtures and Dirichlet-process models,
from Lua scripts, a prompt or the command line.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS lua5.4)
include(CPack)
