# devprint_fuzzer(NAME LIBRARY SOURCE): built into fuzz/, and linked only by scripts/fuzz, whose
# compiler has libFuzzer. In other builds the target `fuzzers` just compiles it.
function(devprint_fuzzer name library source)
  if(DEVPRINT_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  add_dependencies(fuzzers ${name})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

option(DEVPRINT_FUZZ "Link the fuzzers" OFF)
add_custom_target(fuzzers)
devprint_fuzzer(format_fuzzer devprint_formatter format_fuzzer.cpp)
