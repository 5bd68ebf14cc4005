add_library(devprint_ring STATIC
  batch_renderer.cpp
  drain.cpp
  ring_memory.cpp
  ring_reader.cpp
  ring_source.cpp)
target_link_libraries(devprint_ring PUBLIC devprint_messages)
