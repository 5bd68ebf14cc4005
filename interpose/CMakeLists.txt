# The build tree has the installed layout: bin/, lib/ and lib/devprint/.
add_compile_options(-fno-plt)

add_library(devprint_output STATIC
  assemble/assembler.cpp
  assemble/group_writer.cpp
  assemble/held_launch.cpp
  assemble/held_text.cpp
  assemble/line_joiner.cpp
  assemble/text_store.cpp
  core/context_launches.cpp
  core/launch_table.cpp
  core/pipeline.cpp
  core/polling_clock.cpp
  core/statistics.cpp
  core/stream_order.cpp
  ending/exit_guard.cpp
  ending/exit_sequence.cpp
  ending/fatal_signals.cpp
  ending/last_text.cpp
  ending/postponed_signal.cpp
  ending/signal_actions.cpp
  lines/json.cpp
  lines/line_folder.cpp
  lines/output_queue.cpp
  lines/pattern_filler.cpp
  lines/presenter.cpp
  options/identity.cpp
  options/options.cpp
  options/pattern.cpp
  sinks/backlog.cpp
  sinks/callback_queue.cpp
  sinks/descriptor.cpp
  sinks/file_sink.cpp
  sinks/line_callback.cpp
  sinks/python/bridge.cpp
  sinks/router.cpp
  sinks/stdio_sink.cpp
  support/inside.cpp
  support/notice.cpp
  support/private_file.cpp)
set(bridge "${CMAKE_CURRENT_SOURCE_DIR}/sinks/python/_devprint_bridge.py")
set_source_files_properties(sinks/python/bridge.cpp PROPERTIES
  OBJECT_DEPENDS "${bridge}" COMPILE_DEFINITIONS "DEVPRINT_BRIDGE_SOURCE=\"${bridge}\"")
target_include_directories(devprint_output PUBLIC .)
target_link_libraries(devprint_output PUBLIC devprint_formatter tsl::robin_map Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(binary)
add_subdirectory(sources/messages)
add_subdirectory(sources/ring)
add_subdirectory(support)

add_library(devprint_tap STATIC hooks/imports.cpp sources/tap/tap.cpp)
target_link_libraries(devprint_tap PUBLIC devprint_messages ${CMAKE_DL_LIBS})

# Loaded on first GPU use. It brings its own libstdc++, as the program's may be older.
add_library(devprint_core MODULE hooks/c_api.cpp hooks/core.cpp hooks/late_attach.cpp)
target_sources(devprint_core PRIVATE ending/at_exit.cpp)
target_link_libraries(devprint_core PRIVATE devprint_tap)
target_link_options(devprint_core PRIVATE
  -static-libstdc++ "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hooks/core.map"
  LINKER:--no-undefined LINKER:--gc-sections LINKER:-z,nodelete)
set_target_properties(devprint_core PROPERTIES
  OUTPUT_NAME devprint-core LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/devprint")

# The preload.
add_library(devprint SHARED
  preload/endings.cpp preload/entry_points.cpp preload/preload.cpp preload/providers.cpp preload/routes.cpp)
add_library(devprint::devprint ALIAS devprint)
target_include_directories(devprint
  PRIVATE . INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/formatter/include>")
target_compile_definitions(devprint PRIVATE
  "DEVPRINT_CORE_PATH=\"devprint/$<TARGET_FILE_NAME:devprint_core>\"")
# RTLD_NEXT is relative to dlsym's caller, which a tail call would change. Sanitizers are off
# because their own start-up calls dlsym, and libstdc++'s assertions because they would load it.
target_compile_options(devprint PRIVATE
  -fno-exceptions -fno-optimize-sibling-calls -fno-sanitize=all -fno-lto -U_GLIBCXX_ASSERTIONS)
target_link_options(devprint PRIVATE LINKER:--as-needed LINKER:--no-undefined LINKER:-z,nodelete)
target_link_libraries(devprint PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(devprint PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_dependencies(devprint devprint_core)

# Which backends there are, as headers for the core and the preload.
set(backend_list "")
set(hook_list "")
foreach(backend IN LISTS DEVPRINT_BACKENDS)
  add_subdirectory(${backend})
  target_link_libraries(devprint_core PRIVATE devprint_${backend})
  string(APPEND backend_list "DEVPRINT_BACKEND(${backend})\n")
  string(APPEND hook_list "#include \"${backend}/hooks.def\"\n")
endforeach()
set(generated "${PROJECT_BINARY_DIR}/generated")
file(CONFIGURE OUTPUT "${generated}/backends.def" CONTENT "${backend_list}")
file(CONFIGURE OUTPUT "${generated}/all_hooks.def" CONTENT "${hook_list}")
target_include_directories(devprint_core PRIVATE "${generated}")
target_include_directories(devprint PRIVATE "${generated}")

add_subdirectory(cli)
