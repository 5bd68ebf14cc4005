find_package(Catch2 REQUIRED)
include(Catch)
include_directories(.)

if(Catch2_VERSION VERSION_LESS 3)
  add_library(catch_main STATIC support/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  target_compile_options(catch_main PRIVATE -O0)
else()
  add_library(catch_main INTERFACE)
  target_link_libraries(catch_main INTERFACE Catch2::Catch2WithMain)
endif()

# Optimizing the tests would take longer than it saves when they run.
set(unit_test_options -O0 -DDEVPRINT_PRECOMPILE_CATCH)
add_library(unit_test INTERFACE)
target_link_libraries(unit_test INTERFACE catch_main)
target_compile_options(unit_test INTERFACE ${unit_test_options})
devprint_precompile(test unit_test -fPIE ${unit_test_options})
if(TARGET precompiled_test_object)
  target_link_libraries(precompiled_test_object PRIVATE Catch2::Catch2)
endif()

# devprint_unit_tests(NAME LIBRARY SOURCE...)
function(devprint_unit_tests name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} unit_test)
  catch_discover_tests(${name} PROPERTIES TIMEOUT 120)
  set_property(GLOBAL APPEND PROPERTY DEVPRINT_UNIT_TESTS ${name})
endfunction()

devprint_unit_tests(core_tests "devprint_ring;devprint_tap;devprint_support"
  core/backlog_test.cpp core/file_cache_test.cpp core/launch_table_test.cpp core/notice_test.cpp
  core/pipeline_test.cpp core/postponed_signal_test.cpp core/ring_test.cpp core/stdio_sink_test.cpp
  formatter/printf_test.cpp)
add_subdirectory(e2e)
add_subdirectory(fuzz)
devprint_fuzzer(ring_fuzzer devprint_ring core/ring_fuzzer.cpp)
add_subdirectory(lines)
add_subdirectory(options)
foreach(backend IN LISTS DEVPRINT_BACKENDS)
  add_subdirectory(${backend})
endforeach()
add_subdirectory(differential)
add_subdirectory(cli)

add_subdirectory(library)

include(gpu_programs.cmake)
include(left_out.cmake)

# One CTest test for each pytest file. conftest.py exits with 77 if all its tests skip.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" test_*.py)
foreach(script IN LISTS scripts)
  add_test(NAME ${script} COMMAND python3 -m pytest -q "tests/${script}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${script} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT
    "DEVPRINT_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/.deps/python")
  if(script MATCHES "^differential/")  # they time kernels, and fill the GPU's memory
    set_tests_properties(${script} PROPERTIES RUN_SERIAL ON)
  endif()
endforeach()
