add_library(devprint_inspection STATIC
  amd_code.cpp
  amd_metadata.cpp
  containers.cpp
  report.cpp)
target_link_libraries(devprint_inspection PUBLIC devprint_binary devprint_output)
target_include_directories(devprint_inspection SYSTEM PRIVATE "${DEVPRINT_MSGPACK_INCLUDE_DIR}")
target_compile_definitions(devprint_inspection PRIVATE MSGPACK_NO_BOOST)
if(DEVPRINT_WITH_CUDA)
  target_sources(devprint_inspection PRIVATE cuda_calls.cpp cuda_code.cpp)
  target_compile_definitions(devprint_inspection PUBLIC DEVPRINT_WITH_CUDA)
  target_link_libraries(devprint_inspection PUBLIC devprint_cuda)
endif()
if(DEVPRINT_WITH_HIP)
  target_compile_definitions(devprint_inspection PRIVATE DEVPRINT_WITH_HIP)
endif()

devprint_command(devprint_inspect lib/devprint/devprint-inspect main.cpp)
target_link_libraries(devprint_inspect PRIVATE devprint_inspection CLI11::CLI11)
