# One writer for each family of machine code. A caller may have only 24 registers.
set(writer "${CMAKE_CURRENT_BINARY_DIR}/writer.fatbin")
set(writer_code "")
foreach(architecture 75 80 90 100 120)
  list(APPEND writer_code -gencode arch=compute_${architecture},code=sm_${architecture})
endforeach()
devprint_nvcc("${writer}" graft/writer.cu -fatbin -rdc=true -maxrregcount=24 ${writer_code})
set_source_files_properties(graft/writer.cpp PROPERTIES
  OBJECT_DEPENDS "${writer}" COMPILE_DEFINITIONS "DEVPRINT_WRITER_FATBIN=\"${writer}\"")

add_library(devprint_cuda STATIC
  graft/cubin.cpp
  graft/elf_file.cpp
  graft/fatbin.cpp
  graft/graft.cpp
  graft/machine_code.cpp
  graft/ptx.cpp
  graft/writer.cpp
  context_ring.cpp
  delivery.cpp
  driver.cpp
  graphs.cpp
  hooks.cpp
  loading.cpp
  module_registry.cpp
  ptx_compiler.cpp
  session.cpp
  streams.cpp)
target_include_directories(devprint_cuda SYSTEM PUBLIC "${DEVPRINT_CUDA_INCLUDE_DIR}" ${XXHASH_INCLUDE_DIRS})
target_link_libraries(devprint_cuda PUBLIC devprint_binary devprint_ring devprint_tap devprint_support PkgConfig::MODULE_FORMATS)
