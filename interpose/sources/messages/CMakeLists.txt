add_library(devprint_messages STATIC
  channels.cpp
  decoder.cpp
  host_messages.cpp
  thread_memory.cpp)
target_link_libraries(devprint_messages PUBLIC devprint_output)
