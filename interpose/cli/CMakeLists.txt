# bin/devprint and bin/devprint-run, and the tools in lib/devprint/ that the first hands over to.
include(CheckCXXSourceRuns)

add_library(devprint_launch STATIC run.cpp)
target_include_directories(devprint_launch PUBLIC ..)
set(library "DEVPRINT_LIBRARY=\"$<TARGET_FILE_NAME:devprint>\"")
target_compile_definitions(devprint_launch
  PUBLIC "DEVPRINT_VERSION=\"${PROJECT_VERSION}\"" PRIVATE "${library}")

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

# A static link spares `devprint run` the dynamic loader. Sanitizers forbid it, as may the system.
set(CMAKE_REQUIRED_LINK_OPTIONS -static)
set(CMAKE_REQUIRED_QUIET ON)
check_cxx_source_runs("int main() { try { throw 0; } catch (int e) { return e; } }"
  DEVPRINT_LINKS_STATICALLY)
if(DEVPRINT_LINKS_STATICALLY AND NOT DEVPRINT_SANITIZE)
  target_link_options(devprint_cli PRIVATE -static)
endif()

# It has no libc, so the compiler must add no calls of its own.
add_executable(devprint_run run_main.cpp)
target_include_directories(devprint_run PRIVATE ..)
target_compile_definitions(devprint_run PRIVATE "${library}")
target_compile_options(devprint_run PRIVATE
  -fno-builtin -fno-exceptions -fno-stack-protector -fno-sanitize=all -fno-lto)
target_link_options(devprint_run PRIVATE -nostdlib -static -fno-sanitize=all)
set_target_properties(devprint_run PROPERTIES POSITION_INDEPENDENT_CODE OFF
  OUTPUT_NAME devprint-run RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(devprint_run devprint_cli)

add_subdirectory(doctor)
set(tools devprint_doctor)
pkg_check_modules(CONTAINER_FORMATS QUIET IMPORTED_TARGET libelf libzstd zlib)
if(CONTAINER_FORMATS_FOUND)
  target_compile_definitions(devprint_launch PUBLIC DEVPRINT_WITH_INSPECT)
  add_subdirectory(inspect)
  list(APPEND tools devprint_inspect)
endif()
set(DEVPRINT_TOOLS ${tools} CACHE INTERNAL "")
