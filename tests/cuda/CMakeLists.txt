add_library(simulated_driver SHARED simulated_calls.cpp simulated_driver.cpp)
target_link_libraries(simulated_driver PRIVATE devprint_cuda)
target_link_options(simulated_driver PRIVATE LINKER:-Bsymbolic LINKER:-z,now)
set_target_properties(simulated_driver PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/simulated")

add_library(simulated_compiler SHARED simulated_compiler.cpp)
target_link_libraries(simulated_compiler PRIVATE devprint_support)
target_compile_definitions(simulated_compiler PRIVATE "DEVPRINT_PTXAS=\"${DEVPRINT_CUDA_ROOT}/bin/ptxas\"")
set_target_properties(simulated_compiler PROPERTIES OUTPUT_NAME nvidia-ptxjitcompiler SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/simulated")
add_dependencies(simulated_driver simulated_compiler)

add_subdirectory(../gpu gpu)

devprint_unit_tests(cuda_tests devprint_cuda graft_test.cpp)
target_compile_definitions(cuda_tests PRIVATE
  "DEVPRINT_MODULE_DIR=\"${PROJECT_BINARY_DIR}/gpu\""
  "DEVPRINT_PTXAS=\"${DEVPRINT_CUDA_ROOT}/bin/ptxas\"")
add_dependencies(cuda_tests gpu_files)

add_executable(graft_tool graft_tool.cpp)
target_link_libraries(graft_tool PRIVATE devprint_cuda)
set_target_properties(graft_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cuda")

devprint_fuzzer(module_fuzzer devprint_cuda module_fuzzer.cpp)
