# The programs of test_harmless_*.py.
gpu_only_file(features_ptx programs/features.cu ${program})
gpu_only_file(features_cubin programs/features.cu ${program} ${native})
gpu_only_file(features_ptx_rdc programs/features.cu ${program} -rdc=true)
gpu_only_file(features_cubin_rdc programs/features.cu ${program} -rdc=true ${native})
gpu_only_file(faults programs/faults.cu ${program} ${native})

add_executable(count_lines EXCLUDE_FROM_ALL programs/count_lines.cpp)
set_target_properties(count_lines PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${out}")
