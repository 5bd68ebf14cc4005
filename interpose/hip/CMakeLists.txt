add_library(devprint_hip STATIC call_buffers.cpp formatter_tap.cpp hooks.cpp tagged_messages.cpp)
target_include_directories(devprint_hip SYSTEM PRIVATE "${DEVPRINT_HIP_INCLUDE_DIR}")
target_compile_definitions(devprint_hip PRIVATE __HIP_PLATFORM_AMD__)
target_link_libraries(devprint_hip PUBLIC devprint_tap)
