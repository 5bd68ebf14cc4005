if(DEVPRINT_WITH_HIP)
  add_library(simulated_hip SHARED simulated_hip.cpp)
  target_include_directories(simulated_hip SYSTEM PRIVATE "${DEVPRINT_HIP_INCLUDE_DIR}")
  target_compile_definitions(simulated_hip PRIVATE __HIP_PLATFORM_AMD__)
  set_target_properties(simulated_hip PROPERTIES
    OUTPUT_NAME amdhip64 SOVERSION 7 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/cli/rocm/lib")
endif()

devprint_unit_tests(doctor_tests devprint_verdict verdict_test.cpp)

if(NOT TARGET devprint_inspection)
  return()
endif()
devprint_fuzzer(inspect_fuzzer devprint_inspection inspect_fuzzer.cpp)

# What the tests inspect. Each file is small, and is also a seed for the fuzzer.
set(out "${PROJECT_BINARY_DIR}/seeds/inspect_fuzzer")
set(samples "")
file(MAKE_DIRECTORY "${out}")

if(DEVPRINT_WITH_CUDA)
  macro(cuda_sample name)
    devprint_nvcc("${out}/${name}" sample.cu ${ARGN})
    list(APPEND samples "${out}/${name}")
  endmacro()
  set(sm_90 -gencode arch=compute_90,code=sm_90)
  set(mixed ${sm_90} -gencode arch=compute_80,code=sm_80 -gencode arch=compute_80,code=sm_86
    -gencode arch=compute_75,code=compute_75)
  cuda_sample(sample.ptx -ptx)
  cuda_sample(sample.cubin -cubin ${sm_90})
  cuda_sample(debug.cubin -cubin ${sm_90} -G)
  cuda_sample(zstd.fatbin -fatbin ${mixed} -Xfatbin=-compress-all)
  cuda_sample(headers.fatbin -fatbin -arch=sm_80 -Xfatbin=-compress-all -DWITH_HEADERS)
  cuda_sample(mixed.o -c ${mixed} -Xfatbin=-compress-all -compress-mode=speed)
  cuda_sample(caller.o -dc -arch=sm_90 -DCALLER)
  cuda_sample(caller.fatbin -fatbin -rdc=true -arch=sm_90 -DCALLER)
  cuda_sample(callee.cubin -cubin -rdc=true ${sm_90})
  cuda_sample(callee.o -dc -arch=sm_90)
endif()

find_program(DEVPRINT_HIPCC hipcc
  HINTS "${PROJECT_SOURCE_DIR}/.deps/hipcc" ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
if(DEVPRINT_HIPCC)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/sample.cu")
  add_custom_command(OUTPUT "${out}/hip.o" DEPENDS "${source}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd "${DEVPRINT_HIPCC}" -c "${source}"
            --offload-arch=gfx90a:xnack- --offload-arch=gfx1030 -o "${out}/hip.o")
  list(APPEND samples "${out}/hip.o")
endif()
add_custom_target(inspect_samples ALL DEPENDS ${samples})
