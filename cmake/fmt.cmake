# devprint_fmt is fmt, linked statically. Used header-only, fmt adds two seconds to every file that
# formats, so it is compiled once. What that takes differs between its major versions.
if(fmt_VERSION MATCHES "^9\\.")
  add_library(devprint_fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cpp")
  target_include_directories(devprint_fmt SYSTEM PUBLIC
    "$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>")
else()
  add_library(devprint_fmt INTERFACE)
  target_link_libraries(devprint_fmt INTERFACE fmt::fmt-header-only)
endif()
