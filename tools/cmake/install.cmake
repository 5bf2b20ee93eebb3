# What `cmake --install` writes, which is also what the archive and the wheel hold.
include(CMakePackageConfigHelpers)

# The libraries start it as their worker process: see `program_path`.
install(TARGETS regraft-cli DESTINATION bin)
install(DIRECTORY rules schemas DESTINATION share/regraft)
install(FILES LICENSE DESTINATION share/regraft/licences/regraft)
set(binaries bin/regraft)

if(SKBUILD)
  install(TARGETS regraft-python DESTINATION lib)
  list(APPEND binaries lib/$<TARGET_FILE_NAME:regraft-python>)
else()
  install(DIRECTORY docs examples DESTINATION share/regraft)
  install(FILES README.md DESTINATION share/regraft)
endif()

if(TARGET regraft::regraft AND NOT SKBUILD)
  install(TARGETS regraft EXPORT regraft DESTINATION lib)
  install(DIRECTORY include/regraft DESTINATION include)
  install(EXPORT regraft NAMESPACE regraft:: FILE regraft-config.cmake DESTINATION lib/cmake/regraft)
  write_basic_package_version_file(regraft-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/regraft-config-version.cmake DESTINATION lib/cmake/regraft)
  list(APPEND binaries lib/$<TARGET_FILE_NAME:regraft>)
  if(NOT REGRAFT_SYSTEM_LIBRARIES)
    # A process has one C++ library, and the system's may be older than our libraries need.
    target_link_libraries(regraft INTERFACE
      $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/regraft/libstdc++.so.6>)
  endif()
endif()

if(REGRAFT_SYSTEM_LIBRARIES)
  return()
endif()

include(tools/cmake/licences.cmake)
if(WIN32)
  install(FILES ${REGRAFT_RUNTIME} DESTINATION bin)
  return()
endif()
install(CODE "
  include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])
  regraft_bundle(
    FROM [[${REGRAFT_SHARED_LIBRARIES}]]
    RUNTIME [[${REGRAFT_RUNTIME}]]
    PRIVATE_PREFIX [[${REGRAFT_PRIVATE_PREFIX}]]
    BINARIES ${binaries}
    NM [[${CMAKE_NM}]] STRIP [[${CMAKE_STRIP}]] PATCHELF [[${REGRAFT_ENVIRONMENT}/bin/patchelf]])")
