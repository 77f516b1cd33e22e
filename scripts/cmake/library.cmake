# libdpwb. It holds private copies of OpenBLAS and GSL. A host such as Python or R has its own, whose
# settings must stay as they are, and whose version would change the last digits.
find_library(OPENBLAS_ARCHIVE libopenblas.a HINTS ${OPENBLAS_LIBRARY_DIRS})
find_library(GSL_ARCHIVE libgsl.a)
if(NOT OPENBLAS_ARCHIVE OR NOT GSL_ARCHIVE)
  message(WARNING "libdpwb is left out: it needs libopenblas.a and libgsl.a")
  return()
endif()

file(GLOB library_sources CONFIGURE_DEPENDS src/library/*.c)
add_library(dpwb_library SHARED ${library_sources})
set_target_properties(dpwb_library PROPERTIES
  OUTPUT_NAME dpwb PUBLIC_HEADER src/library/dpwb.h
  PRIVATE_NUMERICS "${GSL_ARCHIVE};${OPENBLAS_ARCHIVE};-l:libgfortran.so.5")
target_include_directories(dpwb_library INTERFACE src/library)
target_link_libraries(dpwb_library PRIVATE dpwb_interpreter)
target_link_options(dpwb_library PRIVATE LINKER:--exclude-libs,ALL LINKER:--wrap=getenv)

if(SKBUILD)
  install(FILES $<TARGET_FILE:dpwb_library> DESTINATION dpwb COMPONENT python)
else()
  install(TARGETS dpwb_library)
endif()
