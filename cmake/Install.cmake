# The installed package: headers, libraries, the command, example plans and the manual, also as a .deb.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nostos)
set_target_properties(nostos_plans PROPERTIES EXPORT_NAME nostos)
install(TARGETS nostos_runtime nostos_operators nostos_connectors nostos_plans EXPORT nostos)
install(DIRECTORY runtime/include/ operators/include/ connectors/include/ plans/include/ TYPE INCLUDE)
install(DIRECTORY plans/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/nostos)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)
if(TARGET nostos_command)
  install(TARGETS nostos_command)
endif()

# Each is the prefix of a PkgConfig:: target, the module, and the Debian package.
set(modules "RE2 re2 libre2-dev" "HWY libhwy libhwy-dev" "PROTOBUF protobuf libprotobuf-dev"
            "MQTT libmosquitto libmosquitto-dev" "KAFKA rdkafka librdkafka-dev"
            "HTTP libcurl libcurl4-openssl-dev" "ZSTD libzstd libzstd-dev")
set(depends libtbb-dev libabsl-dev libfmt-dev libsimdjson-dev zlib1g-dev pkg-config tzdata)
foreach(module IN LISTS modules)
  separate_arguments(module)
  list(POP_FRONT module prefix name package)
  if(NOT DEFINED NOSTOS_WITH_${prefix} OR NOSTOS_WITH_${prefix})
    string(APPEND NOSTOS_FIND_MODULES "pkg_check_modules(${prefix} REQUIRED QUIET IMPORTED_TARGET ${name})\n")
    list(APPEND depends ${package})
  endif()
endforeach()

install(EXPORT nostos NAMESPACE nostos:: FILE nostosTargets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/nostosConfig.cmake.in nostosConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(nostosConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${nostos_BINARY_DIR}/nostosConfig.cmake ${nostos_BINARY_DIR}/nostosConfigVersion.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Nostos project")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  include(CPack)
endif()
