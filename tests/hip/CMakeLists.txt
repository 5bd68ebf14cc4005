# For each real ROCm runtime that is installed: a library and programs that drive its formatter.
# The offsets hold for one build of each; the tests skip on any other.
function(rocm_driver version runtime)
  if(NOT EXISTS "${runtime}")
    return()
  endif()
  add_library(rocm${version} SHARED rocm_driver.cpp)
  target_compile_definitions(rocm${version} PRIVATE ${ARGN})
  target_link_libraries(rocm${version} PRIVATE "${runtime}" Threads::Threads ${CMAKE_DL_LIBS})
  # Unlike a RUNPATH, an RPATH also finds the libraries that the runtime needs.
  target_link_options(rocm${version} PRIVATE LINKER:--disable-new-dtags)
  add_executable(rocm${version}_flood rocm_flood.cpp)
  add_executable(rocm${version}_tagged tagged_kernels.cpp)
  # A runtime from conda needs the newer libstdc++ that lies beside it.
  get_filename_component(beside "${runtime}" DIRECTORY)
  foreach(program rocm${version}_flood rocm${version}_tagged)
    target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}/formatter/include")
    target_link_libraries(${program} PRIVATE rocm${version} ${CMAKE_DL_LIBS})
    target_link_options(${program} PRIVATE LINKER:--allow-shlib-undefined "LINKER:-rpath,${beside}")
  endforeach()
  set_target_properties(rocm${version} rocm${version}_flood rocm${version}_tagged PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/hip"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/hip")
endfunction()

# Debian's 5.2.3-8, and conda-forge's 6.3.3 build hecca717_2.
rocm_driver(5 "${PROJECT_SOURCE_DIR}/.deps/rocm5/usr/lib/x86_64-linux-gnu/libamdhip64.so.5"
  HOSTCALL_OFFSET=0x3ba6d0 HOSTCALL_CODE=0x5441554156415741 BUFFERED_OFFSET=0)
rocm_driver(6 "${PROJECT_SOURCE_DIR}/.deps/rocm/lib/libamdhip64.so.6"
  HOSTCALL_OFFSET=0x42c8e0 HOSTCALL_CODE=0x48fb89480e8b4853 BUFFERED_OFFSET=0x42d410)

add_library(other_hip MODULE other_hip.cpp)
set_target_properties(other_hip PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/hip")

file(WRITE "${PROJECT_BINARY_DIR}/lint/hip/compile_flags.txt"
  "-xhip\n--cuda-host-only\n--rocm-path=${DEVPRINT_HIP_INCLUDE_DIR}/..\n-nogpulib\n-std=c++17\n"
  "-D__AMDGCN_WAVEFRONT_SIZE=64\n")
