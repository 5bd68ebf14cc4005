# Precompiles the standard library's headers and fmt's for all that links to devprint_precompiled.
#
# CMake's own precompiled headers are made once for each target, and stop clang-tidy. Here g++ picks,
# from one folder, the variant that suits a file's flags, and reads the plain header if none does.
# clang-tidy finds the header empty, so it still reports a missing #include.
add_library(devprint_precompiled INTERFACE)

# A compiler cache does not store what was compiled with a precompiled header.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_LAUNCHER)
  function(devprint_precompile)
  endfunction()
  return()
endif()

# None of the project's own headers may be among these: ninja would miss a change to it.
set(includes algorithm array atomic bit charconv chrono condition_variable deque filesystem
  functional map memory mutex optional set span string string_view thread unordered_map vector
  fmt/format.h)
list(TRANSFORM includes REPLACE ".+" "#include <\\0>")
list(JOIN includes "\n" includes)
set(text [[
#ifndef __clang__
${includes}
#ifdef DEVPRINT_PRECOMPILE_CATCH
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#endif
#endif
]])
set(folder "${PROJECT_BINARY_DIR}/precompiled")
file(CONFIGURE OUTPUT "${folder}/precompiled.hpp" CONTENT "${text}")
file(CONFIGURE OUTPUT "${folder}/precompiled.cpp" CONTENT "${text}")
file(MAKE_DIRECTORY "${folder}/precompiled.hpp.gch")
target_compile_options(devprint_precompiled INTERFACE
  "-I${folder}" "SHELL:-include precompiled.hpp")

# devprint_precompile(VARIANT USER OPTION...) makes a variant before whatever links to USER.
function(devprint_precompile variant user)
  set(folder "${PROJECT_BINARY_DIR}/precompiled")
  set(target precompiled_${variant})
  add_library(${target}_object OBJECT EXCLUDE_FROM_ALL "${folder}/precompiled.cpp")
  target_link_libraries(${target}_object PRIVATE devprint_fmt)
  target_compile_options(${target}_object PRIVATE -xc++-header ${ARGN})

  set(made "$<TARGET_OBJECTS:${target}_object>")
  set(link "${folder}/precompiled.hpp.gch/${variant}")
  add_custom_command(OUTPUT "${link}" DEPENDS ${target}_object "${made}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E create_symlink "${made}" "${link}")
  add_custom_target(${target} DEPENDS "${link}")
  add_dependencies(${user} ${target})
endfunction()

devprint_precompile(library devprint_precompiled)
devprint_precompile(program devprint_precompiled -fPIE)
