# Formats of device code that belong to no one backend. Each part is built if what it needs is
# installed; whatever uses a part checks for the same.
add_library(devprint_binary STATIC bytes.hpp)
set_target_properties(devprint_binary PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(devprint_binary PUBLIC ..)
# A target does not come to need the libraries of the parts that it does not call.
target_link_options(devprint_binary INTERFACE LINKER:--as-needed)

pkg_check_modules(ELF_AND_ZSTD QUIET IMPORTED_TARGET libelf libzstd)
pkg_check_modules(ZLIB QUIET IMPORTED_TARGET zlib)
if(ELF_AND_ZSTD_FOUND)
  target_sources(devprint_binary PRIVATE elf_reader.cpp zstd.cpp)
  target_link_libraries(devprint_binary PUBLIC PkgConfig::ELF_AND_ZSTD)
endif()
if(ELF_AND_ZSTD_FOUND AND ZLIB_FOUND)
  target_sources(devprint_binary PRIVATE offload_bundle.cpp)
  target_link_libraries(devprint_binary PRIVATE PkgConfig::ZLIB devprint_fmt)
endif()
if(DEVPRINT_SPIRV_INCLUDE_DIR)
  target_sources(devprint_binary PRIVATE spirv_module.cpp)
  target_include_directories(devprint_binary SYSTEM PUBLIC "${DEVPRINT_SPIRV_INCLUDE_DIR}")
  target_compile_definitions(devprint_binary PUBLIC SPV_ENABLE_UTILITY_CODE)
endif()
