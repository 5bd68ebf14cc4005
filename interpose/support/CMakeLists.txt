add_library(devprint_support STATIC file_cache.cpp stable_hash.cpp)
target_include_directories(devprint_support PUBLIC ..)
target_include_directories(devprint_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
