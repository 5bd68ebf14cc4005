add_library(devprint_support STATIC file_cache.cpp)
target_include_directories(devprint_support PUBLIC ..)
