add_library(devprint_formatter STATIC host/printf_format.cpp host/spec_format.cpp host/token_renderer.cpp)
target_include_directories(devprint_formatter PUBLIC . include)
target_link_libraries(devprint_formatter PUBLIC devprint_fmt devprint_precompiled)
