# bin/devprint and bin/devprint-run, and the tools in lib/devprint/ that the first hands over to.
include(CheckCXXSourceRuns)

add_library(devprint_launch STATIC run.cpp)
target_include_directories(devprint_launch PUBLIC ..)
target_compile_definitions(devprint_launch
  PUBLIC "DEVPRINT_VERSION=\"${PROJECT_VERSION}\""
  PRIVATE "DEVPRINT_LIBRARY=\"$<TARGET_FILE_NAME:devprint>\"")

# devprint_command(TARGET PATH SOURCE...)
function(devprint_command target path)
  get_filename_component(name "${path}" NAME)
  get_filename_component(folder "${PROJECT_BINARY_DIR}/${path}" DIRECTORY)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE devprint_launch)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--gc-sections)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${folder}")
endfunction()

add_library(devprint_command_line STATIC command.cpp)
target_link_libraries(devprint_command_line PRIVATE devprint_launch devprint_output CLI11::CLI11)

devprint_command(devprint_cli bin/devprint devprint.cpp)
devprint_command(devprint_run bin/devprint-run devprint_run.cpp)
target_link_libraries(devprint_cli PRIVATE devprint_command_line)
target_link_libraries(devprint_run PRIVATE devprint_command_line)

# A static link spares both the dynamic loader. Sanitizers forbid it, as may the system.
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
set(CMAKE_REQUIRED_QUIET ON)
check_cxx_source_runs("int main() { try { throw 0; } catch (int e) { return e; } }"
  DEVPRINT_LINKS_STATICALLY)
if(DEVPRINT_LINKS_STATICALLY AND NOT DEVPRINT_SANITIZE)
  target_link_options(devprint_command_line INTERFACE -static)
endif()

add_subdirectory(doctor)
set(tools devprint_doctor)
pkg_check_modules(CONTAINER_FORMATS QUIET libelf libzstd zlib)
if(CONTAINER_FORMATS_FOUND AND DEVPRINT_MSGPACK_INCLUDE_DIR)
  target_compile_definitions(devprint_launch PUBLIC DEVPRINT_WITH_INSPECT)
  add_subdirectory(inspect)
  list(APPEND tools devprint_inspect)
endif()
set(DEVPRINT_TOOLS ${tools} CACHE INTERNAL "")
