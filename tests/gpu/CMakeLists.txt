# The programs that the GPU tests run. Unit tests use the modules too.
set(DEVPRINT_TEST_ARCH 90 CACHE STRING "The architecture of the GPU that the GPU tests will run on")
set(out "${PROJECT_BINARY_DIR}/gpu")
file(MAKE_DIRECTORY "${out}")
set(native -gencode arch=compute_${DEVPRINT_TEST_ARCH},code=sm_${DEVPRINT_TEST_ARCH})

# A file that tests also read or run without a GPU.
macro(gpu_file name source)
  devprint_nvcc("${out}/${name}" ${source} ${ARGN})
  list(APPEND files "${out}/${name}")
endmacro()

# A file that is of use only with a GPU, and is built only for the target gpu_programs.
macro(gpu_only_file name source)
  devprint_nvcc("${out}/${name}" ${source} ${ARGN})
  list(APPEND gpu_only "${out}/${name}")
endmacro()

# The programs misuse printf, and recurse, on purpose.
set(program ${DEVPRINT_NVCC_LINK} -diag-suppress 181,225,269 -Xcompiler -Wno-format-security
  -Xptxas -suppress-stack-size-warning -Xnvlink -suppress-stack-size-warning)
set(second "${CMAKE_CURRENT_SOURCE_DIR}/programs/second_unit.cu")
gpu_file(kernels_ptx programs/kernels.cu ${program})
gpu_file(kernels_cubin programs/kernels.cu ${program} ${native})
gpu_file(kernels_ptx_debug programs/kernels.cu ${program} -G -compress-mode=speed)
gpu_only_file(kernels_cubin_debug programs/kernels.cu ${program} -G ${native})
gpu_file(kernels_ptx_rdc programs/kernels.cu ${program} -rdc=true "${second}")
gpu_file(kernels_cubin_rdc programs/kernels.cu ${program} -rdc=true ${native} "${second}")
gpu_only_file(waits programs/waits.cu ${program} ${native})
gpu_only_file(waits_shared_per_thread programs/waits.cu ${program} ${native} --default-stream per-thread
  -cudart none -l:libcudart.so.13 -Xlinker -rpath=${DEVPRINT_CUDA_ROOT}/lib64:${DEVPRINT_CUDA_ROOT}/lib)
gpu_only_file(idioms ../lines/idioms.cu ${program} ${native})
gpu_only_file(earlier_headers programs/earlier_headers.cu ${program} ${native})
gpu_only_file(lines programs/lines.cu ${program} ${native})
gpu_only_file(bench ../bench/bench.cu ${program} ${native})
gpu_only_file(bench_silent ../bench/silent.cu ${program} ${native})
gpu_only_file(bench_ptx ../bench/bench.cu ${program})

set(both -gencode arch=compute_90,code=sm_90 -gencode arch=compute_75,code=compute_75)
gpu_file(module.ptx programs/module.cu -ptx)
gpu_file(debug.ptx programs/module.cu -ptx -G)
gpu_file(module.cubin programs/module.cu -cubin ${native})
gpu_file(silent.cubin programs/module.cu -cubin ${native} -DSILENT)
gpu_file(headers.cubin programs/module.cu -cubin ${native} -DWITH_HEADERS)
gpu_file(globals.cubin programs/module.cu -cubin -arch=sm_90 -DWITH_GLOBAL)
gpu_file(debug.cubin programs/module.cu -cubin -arch=sm_90 -G)
gpu_file(unlinked.cubin programs/module.cu -cubin -arch=sm_90 -rdc=true)
gpu_file(sm_75.cubin programs/module.cu -cubin -arch=sm_75)
gpu_file(sm_86.cubin programs/module.cu -cubin -arch=sm_86)
gpu_file(sm_120.cubin programs/module.cu -cubin -arch=sm_120)
gpu_file(plain.fatbin programs/module.cu -fatbin ${both} -no-compress)
gpu_file(lz4.fatbin programs/module.cu -fatbin ${both} -Xfatbin=-compress-all -compress-mode=speed)
gpu_file(zstd.fatbin programs/module.cu -fatbin ${both} -Xfatbin=-compress-all)
gpu_file(silent.fatbin programs/module.cu -fatbin ${both} -Xfatbin=-compress-all -DSILENT)
gpu_file(options.fatbin programs/module.cu -fatbin -gencode arch=compute_75,code=compute_75
  -fmad=false -maxrregcount=40)
include(harmless.cmake)
include(dying.cmake)
add_custom_target(gpu_files ALL DEPENDS ${files})
add_custom_target(gpu_only_files DEPENDS ${gpu_only})

# Linked against the stand-in driver; a real libcuda.so.1 takes its place on a GPU machine.
add_executable(driver_api programs/driver_api.cpp)
target_link_libraries(driver_api PRIVATE simulated_driver ${CMAKE_DL_LIBS})
set_target_properties(driver_api PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${out}" SKIP_BUILD_RPATH ON)

set(seeds "${PROJECT_BINARY_DIR}/seeds/module_fuzzer")
add_custom_command(TARGET gpu_files POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${seeds}"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different
          module.ptx globals.cubin sm_75.cubin plain.fatbin lz4.fatbin zstd.fatbin "${seeds}"
  WORKING_DIRECTORY "${out}")
