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

devprint_command(devprint_cli bin/devprint main.cpp)
target_link_libraries(devprint_cli PRIVATE devprint_output CLI11::CLI11)
devprint_command(devprint_run bin/devprint-run run_main.cpp)
add_dependencies(devprint_cli devprint_run)

# The dynamic loader would take most of these two's time. Sanitizers, and systems with no libc.a,
# cannot do without it.
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
set(CMAKE_REQUIRED_QUIET ON)
check_cxx_source_runs("int main() { try { throw 0; } catch (int e) { return e; } }"
  DEVPRINT_LINKS_STATICALLY)
if(DEVPRINT_LINKS_STATICALLY)
  target_link_options(devprint_cli PRIVATE -static)
  target_link_options(devprint_run PRIVATE -static)
endif()

add_subdirectory(doctor)
set(tools devprint_doctor)
pkg_check_modules(CONTAINER_FORMATS QUIET IMPORTED_TARGET libelf libzstd zlib)
if(CONTAINER_FORMATS_FOUND)
  target_compile_definitions(devprint_launch PUBLIC DEVPRINT_WITH_INSPECT)
  add_subdirectory(inspect)
  list(APPEND tools devprint_inspect)
endif()
set(DEVPRINT_TOOLS ${tools} CACHE INTERNAL "")
