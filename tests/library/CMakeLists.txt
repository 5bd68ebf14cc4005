# The device headers. Their programs go beside the other GPU programs.
enable_language(C)
set(out "${PROJECT_BINARY_DIR}/gpu")
set(headers "${PROJECT_SOURCE_DIR}/formatter/include")

add_library(sender SHARED sender.cpp)
target_include_directories(sender PUBLIC "${headers}")
add_executable(c_api c_api.c)
target_link_libraries(c_api PRIVATE sender)
set_target_properties(sender c_api PROPERTIES
  C_STANDARD 99 LIBRARY_OUTPUT_DIRECTORY "${out}" RUNTIME_OUTPUT_DIRECTORY "${out}")

devprint_unit_tests(library_tests devprint_messages callback_queue_test.cpp thread_memory_test.cpp)
devprint_fuzzer(message_fuzzer devprint_messages message_fuzzer.cpp)

# The oracle needs libc++, and so clang.
find_program(DEVPRINT_CLANG clang++-22)
set(libcxx "${PROJECT_SOURCE_DIR}/.deps/libcxx/usr/lib/llvm-22")
if(DEVPRINT_CLANG AND EXISTS "${libcxx}")
  set(oracle_flags -std=c++23 -nostdinc++ "-isystem${libcxx}/include/c++/v1" "-I${headers}")
  list(JOIN oracle_flags "\n" lines)
  file(WRITE "${PROJECT_BINARY_DIR}/lint/oracle/compile_flags.txt" "${lines}\n")
  add_custom_command(OUTPUT "${out}/format_cases" "${out}/format_expected"
    COMMAND "${DEVPRINT_CLANG}" ${oracle_flags} "${CMAKE_CURRENT_SOURCE_DIR}/format_oracle.cc" -o format_oracle
            -nostdlib++ "${libcxx}/lib/libc++.a" "${libcxx}/lib/libc++abi.a"
    COMMAND ./format_oracle "${out}/format_cases" "${out}/format_expected"
    DEPENDS format_oracle.cc format_case.hpp)
  add_custom_target(format_cases ALL DEPENDS "${out}/format_cases")
endif()

if(NOT DEVPRINT_WITH_CUDA)
  return()
endif()

find_library(DEVPRINT_NVRTC NAMES nvrtc libnvrtc.so.13 HINTS "${DEVPRINT_CUDA_ROOT}" PATH_SUFFIXES lib64 lib)

macro(library_program name source)
  devprint_nvcc("${out}/${name}" ${source} ${DEVPRINT_NVCC_LINK} -Xptxas -suppress-stack-size-warning
                -Xnvlink -suppress-stack-size-warning ${ARGN})
  list(APPEND programs "${out}/${name}")
endmacro()

set(native -gencode arch=compute_${DEVPRINT_TEST_ARCH},code=sm_${DEVPRINT_TEST_ARCH})
set(other "${CMAKE_CURRENT_SOURCE_DIR}/other_unit.cu")
set(linked -Xlinker --as-needed "-L${PROJECT_BINARY_DIR}/lib" -ldevprint)
library_program(values_cubin values.cu ${native})
library_program(values_ptx_20 values.cu -std=c++20)
library_program(formats formats.cu ${native})
add_custom_target(library_programs ALL DEPENDS ${programs})

# These need a GPU, and are built only for the target gpu_programs.
set(programs "")
library_program(values_debug values.cu ${native} -G)
library_program(threads_cubin threads.cu ${native} "${other}")
library_program(threads_rdc threads.cu -rdc=true "${other}")
library_program(threads_linked threads.cu ${native} "${other}" ${linked})
library_program(libother_unit.so other_unit.cu ${native} -shared -Xcompiler -fPIC ${linked})
add_custom_target(library_gpu_programs DEPENDS ${programs})
add_dependencies(library_gpu_programs devprint)
