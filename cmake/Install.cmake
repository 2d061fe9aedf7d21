# The installed package: headers, libraries, the command, example plans and the manual, also as a .deb.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nostos)
set_target_properties(nostos_plans PROPERTIES EXPORT_NAME nostos)
install(TARGETS nostos_runtime nostos_operators nostos_plans EXPORT nostos)
install(DIRECTORY runtime/include/ operators/include/ plans/include/ TYPE INCLUDE)
install(DIRECTORY plans/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/nostos)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)
if(TARGET nostos_command)
  install(TARGETS nostos_command)
endif()

install(EXPORT nostos NAMESPACE nostos:: FILE nostosTargets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/nostosConfig.cmake.in nostosConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(nostosConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${nostos_BINARY_DIR}/nostosConfig.cmake ${nostos_BINARY_DIR}/nostosConfigVersion.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  # The libraries are static, so a program that links them needs these too.
  set(depends libtbb-dev libabsl-dev libfmt-dev libre2-dev libhwy-dev libprotobuf-dev libsimdjson-dev zlib1g-dev
              pkg-config tzdata)
  list(APPEND depends $<$<BOOL:${NOSTOS_WITH_MQTT}>:libmosquitto-dev>)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Nostos project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  include(CPack)
endif()
