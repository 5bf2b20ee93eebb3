# What `cmake --install` writes, which is also what the archive and the wheel hold.
include(CMakePackageConfigHelpers)

# The library and the Python module start it as their worker process: see `program_location`.
install(TARGETS regraft-cli DESTINATION bin)
install(DIRECTORY rules schemas DESTINATION share/regraft)
install(FILES LICENSE DESTINATION share/regraft/licences/regraft)
set(binaries bin/regraft)
set(compiled_in cli11 nlohmann_json)

if(SKBUILD)
  install(TARGETS _core DESTINATION .)
  list(APPEND binaries $<TARGET_FILE_NAME:_core>)
else()
  install(TARGETS regraft EXPORT regraft DESTINATION lib)
  install(DIRECTORY include/regraft DESTINATION include)
  install(DIRECTORY docs examples DESTINATION share/regraft)
  install(FILES README.md DESTINATION share/regraft)
  install(EXPORT regraft NAMESPACE regraft:: FILE regraft-config.cmake DESTINATION lib/cmake/regraft)
  write_basic_package_version_file(regraft-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/regraft-config-version.cmake DESTINATION lib/cmake/regraft)
  list(APPEND binaries lib/$<TARGET_FILE_NAME:regraft>)
endif()

if(REGRAFT_SYSTEM_LIBRARIES)
  return()
endif()

if(NOT SKBUILD)
  # A process has one C++ library, and the system's may be older than our libraries need.
  target_link_libraries(regraft INTERFACE
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/regraft/libstdc++.so.6>)
endif()
install(CODE "
  include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])
  regraft_bundle(
    ENVIRONMENT [[${REGRAFT_ENVIRONMENT}]]
    PROGRAM [[$<TARGET_FILE:regraft-cli>]]
    RUNTIME [[${REGRAFT_RUNTIME}]]
    PRIVATE_PREFIX [[${REGRAFT_PRIVATE_PREFIX}]]
    BINARIES ${binaries}
    COMPILED_IN ${compiled_in})")
