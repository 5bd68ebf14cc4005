find_package(Catch2 REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(Catch)
include_directories(.)

add_executable(unit_tests formatter/printf_test.cpp output/assembler_test.cpp)
target_link_libraries(unit_tests PRIVATE devprint_tap)
if(Catch2_VERSION VERSION_LESS 3)
  target_sources(unit_tests PRIVATE support/catch_main.cpp)
  target_link_libraries(unit_tests PRIVATE Catch2::Catch2)
else()
  target_link_libraries(unit_tests PRIVATE Catch2::Catch2WithMain)
endif()
target_compile_options(unit_tests PRIVATE -O1)
catch_discover_tests(unit_tests PROPERTIES TIMEOUT 120)

if(DEVPRINT_WITH_CUDA)
  add_library(simulated_driver SHARED support/simulated_driver.cpp)
  target_link_libraries(simulated_driver PRIVATE devprint_cuda)
  target_link_options(simulated_driver PRIVATE LINKER:-Bsymbolic LINKER:-z,now)
  set_target_properties(simulated_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/simulated")
  add_subdirectory(gpu)

  target_sources(unit_tests PRIVATE
    cuda/graft_test.cpp cuda/launch_ledger_test.cpp cuda/ring_test.cpp)
  target_link_libraries(unit_tests PRIVATE devprint_cuda)
  target_compile_definitions(unit_tests PRIVATE
    "DEVPRINT_MODULE_DIR=\"${PROJECT_BINARY_DIR}/gpu\""
    "DEVPRINT_PTXAS=\"${DEVPRINT_CUDA_ROOT}/bin/ptxas\"")
  add_dependencies(unit_tests gpu_files)
endif()
