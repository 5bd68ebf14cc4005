# What the end-to-end tests run is in opencl/, with a loader, so that it can go to a GPU's machine.
set(folder "${PROJECT_BINARY_DIR}/opencl")
if(TARGET devprint_opencl_client)
  add_library(opencl_chipstar SHARED chipstar_cache.cpp)
  target_include_directories(opencl_chipstar PRIVATE "${PROJECT_SOURCE_DIR}/interpose")
  target_link_libraries(opencl_chipstar PRIVATE devprint_opencl_client devprint_opencl_headers)
  set_target_properties(opencl_chipstar PROPERTIES
    OUTPUT_NAME CHIP LIBRARY_OUTPUT_DIRECTORY "${folder}/chipstar")
  add_executable(opencl_host host.cpp)
  target_include_directories(opencl_host PRIVATE "${PROJECT_SOURCE_DIR}/interpose")
  target_link_libraries(opencl_host PRIVATE devprint_opencl_client opencl_chipstar)
  target_compile_options(opencl_host PRIVATE -O0)
  set_target_properties(opencl_host PROPERTIES
    OUTPUT_NAME host RUNTIME_OUTPUT_DIRECTORY "${folder}" BUILD_RPATH "$ORIGIN;$ORIGIN/chipstar")
  file(REAL_PATH "${DEVPRINT_OPENCL_LOADER}" loader)
  configure_file("${loader}" "${folder}/libOpenCL.so.1" COPYONLY)
endif()

add_executable(opencl_tag tag_tool.cpp)
target_link_libraries(opencl_tag PRIVATE devprint_opencl)
set_target_properties(opencl_tag PROPERTIES OUTPUT_NAME tag RUNTIME_OUTPUT_DIRECTORY "${folder}")

devprint_unit_tests(opencl_tests devprint_opencl
  arrival_log_test.cpp call_log_test.cpp collector_test.cpp nvidia_test.cpp
  source_test.cpp spirv_test.cpp tag_test.cpp tap_test.cpp)
add_library(nvidia_stand_in SHARED nvidia_stand_in.cpp)
target_include_directories(nvidia_stand_in PRIVATE "${PROJECT_SOURCE_DIR}/tests")
set_target_properties(nvidia_stand_in PROPERTIES OUTPUT_NAME nvidia-opencl)
target_link_libraries(opencl_tests PRIVATE nvidia_stand_in)
foreach(parser call_log source spirv tag)
  devprint_fuzzer(${parser}_fuzzer devprint_opencl ${parser}_fuzzer.cpp)
endforeach()
set(seeds "${PROJECT_BINARY_DIR}/seeds")
file(COPY kernels/assert.cl kernels/merged.cl DESTINATION "${seeds}/source_fuzzer")
string(ASCII 3 1 255 1 1 3 1 entries)
file(WRITE "${seeds}/call_log_fuzzer/line" "${entries}ab\n")
string(ASCII 30 lead)
file(WRITE "${seeds}/tag_fuzzer/two" "a${lead}M1f.2;b${lead}M0.0;\n")

# The tests' SPIR-V modules, which are also the fuzzer's seeds.
find_program(DEVPRINT_SPIRV_CLANG clang-14)
find_program(DEVPRINT_LLVM_SPIRV llvm-spirv-14)
find_program(DEVPRINT_SPIRV_AS spirv-as)
if(NOT DEVPRINT_SPIRV_CLANG OR NOT DEVPRINT_LLVM_SPIRV OR NOT DEVPRINT_SPIRV_AS)
  return()
endif()
file(MAKE_DIRECTORY "${seeds}/spirv_fuzzer")
set(modules "${seeds}/spirv_fuzzer/specialized.spv")
add_custom_command(OUTPUT ${modules} DEPENDS kernels/specialized.spvasm VERBATIM
  COMMAND "${DEVPRINT_SPIRV_AS}" --target-env spv1.4
          "${CMAKE_CURRENT_SOURCE_DIR}/kernels/specialized.spvasm" -o ${modules})

# spirv_module(KERNEL-VARIANT CLANG_OPTION...)
function(spirv_module name)
  string(REGEX REPLACE "-.*" ".cl" source "${name}")
  set(module "${seeds}/spirv_fuzzer/${name}.spv")
  add_custom_command(OUTPUT "${module}" DEPENDS kernels/${source} VERBATIM
    COMMAND "${DEVPRINT_SPIRV_CLANG}" -cl-std=CL1.2 -c -emit-llvm ${ARGN}
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}" -o ${name}.bc
    COMMAND "${DEVPRINT_LLVM_SPIRV}" ${name}.bc -o "${module}")
  set(modules ${modules} "${module}" PARENT_SCOPE)
endfunction()
spirv_module(assert-O0 --target=spir64 -O0 -DIN_STEP)
spirv_module(assert-O2 --target=spir64 -O2 -DIN_STEP)
spirv_module(assert-32 --target=spir -O2)
spirv_module(merged-O2 --target=spir64 -O2)
add_custom_target(spirv_modules ALL DEPENDS ${modules})
