# Another preload, which wraps functions by RTLD_NEXT and by a handle.
add_library(other_preload MODULE other_preload.cpp)
target_link_libraries(other_preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(other_preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/e2e")
