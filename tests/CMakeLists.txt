include_directories(.)

if(DEVPRINT_WITH_CUDA)
  add_library(simulated_driver SHARED support/simulated_driver.cpp)
  target_link_libraries(simulated_driver PRIVATE devprint_cuda)
  target_link_options(simulated_driver PRIVATE LINKER:-Bsymbolic LINKER:-z,now)
  set_target_properties(simulated_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/simulated")
  add_subdirectory(gpu)
endif()
