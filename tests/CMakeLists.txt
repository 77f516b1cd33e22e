pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# Each c/NAME_test.c is a Check program; the other files in c/ are shared by all of them.
file(GLOB c_tests CONFIGURE_DEPENDS c/*_test.c)
file(GLOB c_support CONFIGURE_DEPENDS c/*.c)
list(REMOVE_ITEM c_support ${c_tests})
if(NOT TARGET dpwb_library)
  list(FILTER c_tests EXCLUDE REGEX "/library_test")
endif()
add_library(test_support STATIC ${c_support})
target_link_libraries(test_support PUBLIC dpwb_core PkgConfig::CHECK)
foreach(source IN LISTS c_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME c/${name} COMMAND ${name})
endforeach()
if(TARGET dpwb_library)
  target_link_libraries(library_test PRIVATE dpwb_library)
endif()

# Each lua/NAME_test.lua is a script for dpwb, run from the project's root.
file(GLOB lua_tests CONFIGURE_DEPENDS lua/*_test.lua)
if(DPWB_SANITIZE) # a stock Lua cannot load a sanitized module, and ASan maps terabytes
  list(FILTER lua_tests EXCLUDE REGEX "/(install|memory_limit)_test")
endif()
if(NOT MPI_FOUND)
  list(FILTER lua_tests EXCLUDE REGEX "/mpi_[^/]*$")
endif()
# Open MPI (4, then 5) must be told to run more ranks than cores, off the network, and as the root
# of a container.
set(open_mpi_settings
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_btl=^tcp OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
foreach(source IN LISTS lua_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME lua/${name} COMMAND dpwb run tests/lua/run.lua ${source}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(lua/${name} PROPERTIES ENVIRONMENT
    "DPWB=$<TARGET_FILE:dpwb>;MPIEXEC=${MPIEXEC_EXECUTABLE};${open_mpi_settings}")
endforeach()

# The packages for Python and R. scripts/test installs the languages, and turns these on.
option(DPWB_PACKAGE_TESTS "Test the Python and R packages, from the folder build" OFF)
if(DPWB_PACKAGE_TESTS)
  foreach(language python r)
    add_test(NAME packages/${language} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packages/run ${language})
  endforeach()
  set_tests_properties(packages/python PROPERTIES COST 1000) # the longest, so it starts first
  set_tests_properties(packages/r PROPERTIES RUN_SERIAL ON) # it builds in the others' folder
endif()

# Each fuzz/NAME.c is a libFuzzer target. Other builds compile them too, so that they cannot rot.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*.c)
foreach(source IN LISTS fuzz_targets)
  get_filename_component(name ${source} NAME_WE)
  if(DPWB_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE dpwb_bindings PkgConfig::LUA)
endforeach()

# The benchmark compiles this itself; here it gets the project's warnings and lint.
add_library(bench_fma OBJECT ${PROJECT_SOURCE_DIR}/scripts/bench/peers/fma.c)
