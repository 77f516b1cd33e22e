cmake_minimum_required(VERSION 3.22)
project(dpwb VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "Workbench for model-based and Dirichlet-process clustering")

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "dpwb needs GCC 11 or later, and this is ${CMAKE_C_COMPILER_VERSION}")
endif()

option(DPWB_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(DPWB_WERROR "Treat compiler warnings as errors" OFF)
option(DPWB_FUZZ "Build the libFuzzer targets in tests/fuzz; needs clang" OFF)
option(DPWB_MPI "Build the MPI plug-in, if an MPI library is installed" ON)
option(DPWB_LIBRARY "Build libdpwb, if OpenBLAS and GSL are installed as static libraries" ON)
option(DPWB_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for libraries outside the system's folders, as conda's

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -fno-math-errno)
if(DPWB_WERROR)
  add_compile_options(-Werror)
endif()
if(DPWB_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(DPWB_SANITIZE OR DPWB_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED)
# Each system names Lua its own way.
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua54 lua-5.4 lua)
if(NOT LUA_VERSION MATCHES "^5\\.4")
  message(FATAL_ERROR "dpwb needs Lua 5.4, and pkg-config finds ${LUA_VERSION}")
endif()
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(XXHASH REQUIRED libxxhash>=0.8)
pkg_check_modules(HOST_LIBRARIES REQUIRED IMPORTED_TARGET readline)
pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET nettle)
# GSL's own link line puts its slow CBLAS ahead of OpenBLAS, so take the library alone.
find_library(GSL_LIBRARY gsl REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_path(LAPACK_HEADERS lapack.h REQUIRED)

# The core: everything that knows nothing of Lua.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  src/base/*.c src/numeric/*.c src/parallel/*.c src/data/*.c
  src/table/*.c src/metrics/*.c src/preprocess/*.c src/classify/*.c src/dp/*.c src/mixture/*.c)
add_library(dpwb_core STATIC ${core_sources} src/kernels/dispatch.c src/kernels/reading.c)
target_include_directories(dpwb_core PUBLIC src ${LAPACK_HEADERS} ${XXHASH_INCLUDE_DIRS})
target_include_directories(dpwb_core SYSTEM PUBLIC ${OPENBLAS_INCLUDE_DIRS})
target_link_libraries(dpwb_core PUBLIC OpenMP::OpenMP_C ${CSV_LIBRARY} ${SLEEF_LIBRARY} m)
# libdpwb holds copies of its own; see scripts/cmake/library.cmake.
target_link_libraries(dpwb_core INTERFACE
  "$<IF:$<BOOL:$<TARGET_PROPERTY:PRIVATE_NUMERICS>>,$<TARGET_PROPERTY:PRIVATE_NUMERICS>,PkgConfig::OPENBLAS;${GSL_LIBRARY}>")

# One kernel source, compiled once for each instruction set.
function(add_kernel_variant name)
  add_library(kernels_${name} OBJECT src/kernels/variant.c)
  target_include_directories(kernels_${name} PRIVATE src)
  target_compile_definitions(kernels_${name} PRIVATE VARIANT=kernels_${name} VARIANT_NAME="${name}")
  target_compile_options(kernels_${name} PRIVATE -ffp-contract=fast -fno-plt ${ARGN})
  target_sources(dpwb_core PRIVATE $<TARGET_OBJECTS:kernels_${name}>)
endfunction()
add_kernel_variant(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_kernel_variant(avx2 -mavx2 -mfma)
  add_kernel_variant(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()

# The native modules, with the Lua modules and the bundled data compiled in.
include(scripts/cmake/embed.cmake)
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  lua/dpwb/*.lua data/*.csv)
embed_files(${PROJECT_BINARY_DIR}/embedded.c ${embedded_files})
file(GLOB binding_sources CONFIGURE_DEPENDS src/bindings/*.c)
add_library(dpwb_bindings STATIC ${binding_sources} ${PROJECT_BINARY_DIR}/embedded.c)
target_include_directories(dpwb_bindings SYSTEM PUBLIC ${LUA_INCLUDE_DIRS})
target_compile_definitions(dpwb_bindings PUBLIC DPWB_VERSION="${PROJECT_VERSION}")
target_link_libraries(dpwb_bindings PUBLIC dpwb_core PkgConfig::JANSSON PkgConfig::NETTLE)

file(GLOB interpreter_sources CONFIGURE_DEPENDS src/interpreter/*.c)
add_library(dpwb_interpreter STATIC ${interpreter_sources})
target_link_libraries(dpwb_interpreter PUBLIC dpwb_bindings PkgConfig::LUA)

file(GLOB host_sources CONFIGURE_DEPENDS src/host/*.c)
add_executable(dpwb ${host_sources})
target_link_libraries(dpwb PRIVATE dpwb_interpreter PkgConfig::HOST_LIBRARIES)

# The plug-in that dpwb loads under an MPI launcher.
if(DPWB_MPI)
  find_package(MPI 3.0 COMPONENTS C)
endif()
if(MPI_FOUND)
  add_library(dpwb-mpi MODULE src/mpi/transport.c)
  target_include_directories(dpwb-mpi PRIVATE src)
  target_link_libraries(dpwb-mpi PRIVATE MPI::MPI_C)
  set_target_properties(dpwb-mpi PROPERTIES PREFIX "")
  add_dependencies(dpwb dpwb-mpi)
  install(TARGETS dpwb-mpi DESTINATION lib/dpwb)
endif()

# dpwb.so, for a stock Lua. It is never unloaded, as OpenMP's threads outlive the interpreter.
add_library(dpwb_module MODULE src/module/open.c)
target_link_libraries(dpwb_module PRIVATE dpwb_bindings)
target_link_options(dpwb_module PRIVATE LINKER:-z,nodelete)
set_target_properties(dpwb_module PROPERTIES PREFIX "" OUTPUT_NAME dpwb)

include(GNUInstallDirs)
if(DPWB_LIBRARY)
  include(scripts/cmake/library.cmake)
endif()
include(scripts/cmake/install.cmake)

if(DPWB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
