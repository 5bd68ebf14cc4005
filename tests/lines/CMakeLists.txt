devprint_unit_tests(lines_tests devprint_output assembler_test.cpp)

add_executable(replay replay.cpp)
target_link_libraries(replay PRIVATE devprint_output)
set_target_properties(replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lines")
