# Finds the CUDA backend's build tools. Sets DEVPRINT_WITH_CUDA and DEVPRINT_CUDA_STATUS.
#
# nvcc is run by custom commands, as most of what it makes here is fatbins and test inputs.
find_program(DEVPRINT_NVCC nvcc
  HINTS "${PROJECT_SOURCE_DIR}/.deps/cuda/nvidia/cu13" ENV CUDA_HOME
  PATHS /usr/local/cuda
  PATH_SUFFIXES bin)
pkg_check_modules(MODULE_FORMATS QUIET IMPORTED_TARGET libelf libzstd liblz4)

set(nvcc_version 0)
if(DEVPRINT_NVCC)
  execute_process(COMMAND "${DEVPRINT_NVCC}" --version OUTPUT_VARIABLE nvcc_banner)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${nvcc_banner}")
  file(REAL_PATH "${DEVPRINT_NVCC}" nvcc_file)
  get_filename_component(DEVPRINT_CUDA_ROOT "${nvcc_file}/../.." ABSOLUTE)
endif()

set(DEVPRINT_WITH_CUDA OFF)
if(nvcc_version VERSION_LESS 13)
  set(DEVPRINT_CUDA_STATUS "left out: it needs nvcc 13 or later (scripts/setup installs it)")
elseif(NOT MODULE_FORMATS_FOUND)
  set(DEVPRINT_CUDA_STATUS "left out: it needs libelf, zstd and lz4 (scripts/setup installs them)")
else()
  set(DEVPRINT_WITH_CUDA ON)
  set(DEVPRINT_CUDA_STATUS "built with nvcc ${nvcc_version}")
  find_path(DEVPRINT_CUDA_INCLUDE_DIR cuda.h HINTS "${DEVPRINT_CUDA_ROOT}/include" REQUIRED)
  # nvcc from PyPI does not find its own libraries.
  set(DEVPRINT_NVCC_LINK "-L${DEVPRINT_CUDA_ROOT}/lib")

  # For clang-tidy, which reads the .cu files as clang would compile them.
  file(WRITE "${PROJECT_BINARY_DIR}/lint/cuda/compile_flags.txt"
    "-xcuda\n--cuda-host-only\n--cuda-path=${DEVPRINT_CUDA_ROOT}\n-nocudalib\n-std=c++17\n"
    "-Wno-unknown-cuda-version\n-I${PROJECT_SOURCE_DIR}/formatter/include\n"
    "-isystem${DEVPRINT_CUDA_ROOT}/include/cccl\n")
endif()

# devprint_nvcc(OUTPUT SOURCE [nvcc arguments...])
function(devprint_nvcc output source)
  get_filename_component(source "${source}" ABSOLUTE)
  get_filename_component(output "${output}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  if(NOT ARGN MATCHES "-std=")
    set(standard -std=c++17)
  endif()
  if(DEVPRINT_NVCC_OUTPUTS)
    file(RELATIVE_PATH name "${PROJECT_BINARY_DIR}" "${output}")
    add_custom_command(OUTPUT "${output}" DEPENDS "${DEVPRINT_NVCC_OUTPUTS}/${name}" VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E copy "${DEVPRINT_NVCC_OUTPUTS}/${name}" "${output}")
    return()
  endif()
  if(DEVPRINT_WERROR)
    set(strict -Werror=all-warnings)
  endif()
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${DEVPRINT_NVCC}" ${standard} "-I${PROJECT_SOURCE_DIR}/formatter/include"
            ${strict}
            -MD -MF "${output}.d" "${source}" -o "${output}" ${ARGN}
    DEPENDS "${source}"
    DEPFILE "${output}.d"
    VERBATIM)
endfunction()
