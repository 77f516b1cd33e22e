add_executable(precompile src/precompile/main.c)
target_include_directories(precompile PRIVATE src)
target_link_libraries(precompile PRIVATE PkgConfig::LUA)

# Writes a C file that holds the given files (paths from the project's root) as `embedded_files`,
# the Lua modules among them as bytecode.
function(embed_files output)
  set(code "#include \"bindings/embedded.h\"\n")
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bytecode)
  foreach(path IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "embedded_${path}" symbol)
    set(source "${PROJECT_SOURCE_DIR}/${path}")
    if(path MATCHES "\\.lua$")
      set(bytecode "${PROJECT_BINARY_DIR}/bytecode/${symbol}")
      add_custom_command(OUTPUT ${bytecode} COMMAND precompile ${path} ${bytecode}
        DEPENDS precompile ${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
      set(source "${bytecode}")
    endif()
    list(APPEND sources "${source}")
    string(APPEND code
      "__asm__(\".pushsection .rodata\\n${symbol}: .incbin \\\"${source}\\\"\\n"
      "${symbol}_end: .popsection\");\n"
      "__attribute__((visibility(\"hidden\"))) extern const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "  {\"${path}\", ${symbol}, ${symbol}_end},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY
    CONTENT "${code}const EmbeddedFile embedded_files[] = {\n${entries}  {0}};\n")
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${sources}")
endfunction()
