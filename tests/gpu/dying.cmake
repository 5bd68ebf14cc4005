# The program of test_cuda_dying.py. It is linked as driver_api is.
gpu_file(hang.cubin programs/hang.cu -cubin ${native})

add_executable(dying programs/dying.cpp)
target_link_libraries(dying PRIVATE simulated_driver Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(dying PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${out}" SKIP_BUILD_RPATH ON)
