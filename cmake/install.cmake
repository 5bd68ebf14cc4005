# The installed tree finds its parts by relative paths, so it can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS devprint EXPORT devprint LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS devprint_core LIBRARY DESTINATION lib/devprint)
install(TARGETS devprint_cli devprint_run RUNTIME DESTINATION bin)
install(TARGETS ${DEVPRINT_TOOLS} RUNTIME DESTINATION lib/devprint)
install(DIRECTORY formatter/include/ DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/devprint)

install(EXPORT devprint NAMESPACE devprint:: FILE devprint-config.cmake
        DESTINATION lib/cmake/devprint)
write_basic_package_version_file(devprint-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/devprint-config-version.cmake" DESTINATION lib/cmake/devprint)
