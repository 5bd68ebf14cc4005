cmake_minimum_required(VERSION 3.22)
project(devprint VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "devprint needs Linux on x86-64")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(DEVPRINT_WERROR "Treat compiler warnings as errors" OFF)
set(DEVPRINT_SANITIZE "" CACHE STRING "Sanitizers for the host code, as -fsanitize takes them")
set(DEVPRINT_NVCC_OUTPUTS "" CACHE PATH "A finished build tree from which to copy what nvcc makes")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion $<$<BOOL:${DEVPRINT_WERROR}>:-Werror>)
if(DEVPRINT_SANITIZE)
  add_compile_options(-fsanitize=${DEVPRINT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${DEVPRINT_SANITIZE})
  set(CMAKE_REQUIRED_FLAGS -fsanitize=${DEVPRINT_SANITIZE})  # checks must link as the build will
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(tsl-robin-map REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)
# For inspect. Its CMake package changes name between releases, and asks for Boost.
find_path(DEVPRINT_MSGPACK_INCLUDE_DIR msgpack.hpp)
include(cmake/fmt.cmake)
include(cmake/precompiled.cmake)

# A backend NAME has cmake/backends/name.cmake, which sets DEVPRINT_WITH_NAME and
# DEVPRINT_NAME_STATUS; interpose/name, which builds devprint_name; and tests/name.
set(DEVPRINT_BACKENDS "")
set(summary "")
file(GLOB candidates CONFIGURE_DEPENDS cmake/backends/*.cmake)
foreach(candidate IN LISTS candidates)
  include("${candidate}")
  get_filename_component(backend "${candidate}" NAME_WE)
  string(TOUPPER ${backend} name)
  string(APPEND summary "\n   ${backend}: ${DEVPRINT_${name}_STATUS}")
  if(DEVPRINT_WITH_${name})
    list(APPEND DEVPRINT_BACKENDS ${backend})
  endif()
endforeach()

add_subdirectory(formatter)
add_subdirectory(interpose)
add_subdirectory(python)
include(cmake/install.cmake)
if(DEVPRINT_SANITIZE)
  # The preload also enters programs that have no sanitizer. And TSan cannot see the locks of a
  # static libstdc++.
  target_link_options(devprint PRIVATE -fno-sanitize=all)
  get_target_property(core_options devprint_core LINK_OPTIONS)
  list(REMOVE_ITEM core_options -static-libstdc++)
  set_target_properties(devprint_core PROPERTIES LINK_OPTIONS "${core_options}")
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

message(NOTICE "-- devprint backends:${summary}")
