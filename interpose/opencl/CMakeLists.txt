add_library(devprint_opencl STATIC
  rewrite/call_sizes.cpp
  rewrite/includes.cpp
  rewrite/lexer.cpp
  rewrite/preamble.cpp
  rewrite/source.cpp
  rewrite/spirv.cpp
  api.cpp
  arrival_log.cpp
  binary_store.cpp
  call_log.cpp
  chipstar.cpp
  collector.cpp
  hooks.cpp
  launch_ledger.cpp
  nvidia.cpp
  oclgrind.cpp
  pocl.cpp
  pocl_buffer.cpp
  program.cpp
  runtime.cpp
  session.cpp
  tag.cpp)
target_link_libraries(devprint_opencl
  PUBLIC devprint_binary devprint_tap devprint_support devprint_opencl_headers)
