# devprint_fuzzer(NAME LIBRARY SOURCE): built into fuzz/, and linked only by scripts/fuzz, whose
# compiler has libFuzzer. Other builds just compile it.
function(devprint_fuzzer name library source)
  if(DEVPRINT_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
    add_dependencies(fuzzers ${name})
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

option(DEVPRINT_FUZZ "Link the fuzzers" OFF)
add_custom_target(fuzzers)
devprint_fuzzer(format_fuzzer devprint_formatter format_fuzzer.cpp)
