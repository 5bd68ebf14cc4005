add_library(devprint_verdict STATIC child.cpp verdict.cpp)
target_link_libraries(devprint_verdict PUBLIC devprint_output)

devprint_command(devprint_doctor lib/devprint/devprint-doctor
  backends.cpp examination.cpp main.cpp probe.cpp)
target_link_libraries(devprint_doctor PRIVATE devprint_verdict CLI11::CLI11)
add_dependencies(devprint_doctor devprint devprint_run)
target_compile_definitions(devprint_doctor PRIVATE
  "DEVPRINT_CORE=\"$<TARGET_FILE_NAME:devprint_core>\"")

foreach(name CUDA HIP OPENCL)
  set_property(SOURCE backends.cpp APPEND PROPERTY COMPILE_DEFINITIONS
    "DEVPRINT_${name}_STATUS=\"${DEVPRINT_${name}_STATUS}\""
    "DEVPRINT_WITH_${name}=$<BOOL:${DEVPRINT_WITH_${name}}>")
endforeach()

if(DEVPRINT_WITH_CUDA)
  set(ptx "${CMAKE_CURRENT_BINARY_DIR}/self_test.ptx")
  set(cubins "${CMAKE_CURRENT_BINARY_DIR}/self_test.fatbin")
  execute_process(COMMAND "${DEVPRINT_NVCC}" --list-gpu-code OUTPUT_VARIABLE listed)
  string(REGEX MATCHALL "[0-9]+" architectures "${listed}")
  list(JOIN architectures ",sm_" codes)
  devprint_nvcc("${ptx}" self_test.cu -ptx -arch=compute_75)
  devprint_nvcc("${cubins}" self_test.cu -fatbin -arch=compute_75 -code=sm_${codes}
    -Xfatbin=-compress-all)
  target_sources(devprint_doctor PRIVATE cuda_probe.cpp)
  set_source_files_properties(cuda_probe.cpp PROPERTIES OBJECT_DEPENDS "${ptx};${cubins}"
    COMPILE_DEFINITIONS "DEVPRINT_TEST_PTX=\"${ptx}\";DEVPRINT_TEST_CUBINS=\"${cubins}\"")
  target_include_directories(devprint_doctor SYSTEM PRIVATE "${DEVPRINT_CUDA_INCLUDE_DIR}")
endif()
if(DEVPRINT_WITH_HIP)
  target_sources(devprint_doctor PRIVATE hip_probe.cpp)
  target_include_directories(devprint_doctor SYSTEM PRIVATE "${DEVPRINT_HIP_INCLUDE_DIR}")
  target_compile_definitions(devprint_doctor PRIVATE __HIP_PLATFORM_AMD__)
endif()
if(DEVPRINT_WITH_OPENCL)
  target_sources(devprint_doctor PRIVATE opencl_probe.cpp)
  target_link_libraries(devprint_doctor PRIVATE devprint_opencl)
endif()
