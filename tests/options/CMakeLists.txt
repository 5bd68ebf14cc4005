devprint_unit_tests(options_tests devprint_output
  descriptor_test.cpp line_splitter_test.cpp parsing_test.cpp presenter_test.cpp)

add_executable(pipeline_flood EXCLUDE_FROM_ALL ../bench/pipeline_flood.cpp)
target_link_libraries(pipeline_flood PRIVATE devprint_output)
set_target_properties(pipeline_flood PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/options")
