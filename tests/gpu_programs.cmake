# gpu_programs is all that scripts/gpu-check runs: the product and the tests' programs, with those
# that need a GPU, which the default build leaves out. It has no unit tests and no fuzzers.
function(add_to_gpu_programs folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  list(FILTER targets EXCLUDE REGEX "_tests$|fuzzer")
  if(targets)
    add_dependencies(gpu_programs ${targets})
  endif()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    add_to_gpu_programs("${inner}")
  endforeach()
endfunction()

add_custom_target(gpu_programs)
get_directory_property(test_folders SUBDIRECTORIES)
foreach(folder "${PROJECT_SOURCE_DIR}/interpose" "${PROJECT_SOURCE_DIR}/examples" ${test_folders})
  add_to_gpu_programs("${folder}")
endforeach()
