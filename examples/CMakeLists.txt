# What scripts/demo runs.
add_custom_target(examples ALL)
if(DEVPRINT_WITH_CUDA)
  devprint_nvcc(pieces pieces.cu ${DEVPRINT_NVCC_LINK})
  add_custom_target(cuda_example DEPENDS pieces)
  add_dependencies(examples cuda_example)
endif()
