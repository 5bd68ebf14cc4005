# The programs that the differential tests run bare and under devprint.
if(NOT DEVPRINT_WITH_CUDA)
  return()
endif()

set(out "${PROJECT_BINARY_DIR}/gpu/differential")
file(MAKE_DIRECTORY "${out}")

set(cubin_flags -gencode arch=compute_${DEVPRINT_TEST_ARCH},code=sm_${DEVPRINT_TEST_ARCH})
set(ptx_flags -gencode arch=compute_75,code=compute_75)
set(debug_flags ${cubin_flags} -G)

# differential_program(NAME BUILD...) makes NAME_BUILD from programs/NAME.cu.
macro(differential_program name)
  foreach(build ${ARGN})
    devprint_nvcc("${out}/${name}_${build}" programs/${name}.cu ${${build}_flags}
      -Xcompiler -Wno-format-security -Xptxas -suppress-stack-size-warning --no-device-link
      ${DEVPRINT_NVCC_LINK} -cudart none -l:libcudart.so.13 -ldl
      -Xlinker -s,-rpath=${DEVPRINT_CUDA_ROOT}/lib64:${DEVPRINT_CUDA_ROOT}/lib)
    list(APPEND files "${out}/${name}_${build}")
  endforeach()
endmacro()

devprint_nvcc("${out}/waiter.cubin" programs/waiter.cu -cubin ${cubin_flags})
devprint_nvcc("${out}/resources.ptx" programs/resources.cu -ptx)
set(files "${out}/waiter.cubin" "${out}/resources.ptx")
differential_program(twins cubin ptx debug)
differential_program(resources cubin ptx debug)
differential_program(endings cubin ptx debug)
differential_program(waits cubin ptx)
differential_program(routes cubin ptx)
differential_program(runner cubin)
add_custom_target(differential_programs DEPENDS ${files})
