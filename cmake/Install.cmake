# What is installed, also as .debs: the command with its manual and service, libnostos, and the files for development.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nostos)
set_target_properties(nostos_plans PROPERTIES EXPORT_NAME nostos)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME command)
install(DIRECTORY plans/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/nostos)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)
if(TARGET nostos_command)
  install(TARGETS nostos_command)
  set(pages ${nostos_BINARY_DIR}/pages)
  file(MAKE_DIRECTORY ${pages})
  add_custom_command(OUTPUT ${pages}/nostos.1.gz ${pages}/nostos DEPENDS nostos_command
                     COMMAND nostos_command help --man > ${pages}/nostos.1 COMMAND gzip -9nf ${pages}/nostos.1
                     COMMAND nostos_command help --completion > ${pages}/nostos)
  add_custom_target(nostos_pages ALL DEPENDS ${pages}/nostos.1.gz)
  install(FILES ${pages}/nostos.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${pages}/nostos DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES apps/packaging/nostos.service DESTINATION lib/systemd/system)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME dev)
install(TARGETS nostos_runtime nostos_operators nostos_connectors nostos_plans EXPORT nostos)
install(DIRECTORY runtime/include/ operators/include/ connectors/include/ plans/include/ TYPE INCLUDE)
if(TARGET nostos_c)
  install(TARGETS nostos_c LIBRARY COMPONENT library NAMELINK_COMPONENT dev)
  install(FILES bindings/c/include/nostos.h TYPE INCLUDE)
  install(FILES ${nostos_BINARY_DIR}/bindings/nostos.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

# Each is the prefix of a PkgConfig:: target, the modules, and the Debian packages.
set(modules "RE2 re2 libre2-dev" "HWY libhwy libhwy-dev" "PROTOBUF protobuf libprotobuf-dev"
            "MQTT libmosquitto libmosquitto-dev" "KAFKA rdkafka librdkafka-dev"
            "HTTP libcurl,libmicrohttpd libcurl4-openssl-dev,libmicrohttpd-dev" "ZSTD libzstd libzstd-dev"
            "SQLITE sqlite3 libsqlite3-dev" "POSTGRESQL libpq libpq-dev")
set(depends libtbb-dev libabsl-dev libfmt-dev libsimdjson-dev zlib1g-dev pkg-config tzdata)
foreach(module IN LISTS modules)
  separate_arguments(module)
  list(POP_FRONT module prefix name package)
  string(REPLACE , " " name ${name})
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
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME nostos)
  set(CPACK_DEBIAN_COMMAND_DESCRIPTION "The command and its service.")
  set(CPACK_DEBIAN_COMMAND_PACKAGE_DEPENDS "tzdata, procps")
  set(CPACK_DEBIAN_COMMAND_PACKAGE_RECOMMENDS ca-certificates)
  set(CPACK_DEBIAN_COMMAND_PACKAGE_CONTROL_EXTRA ${nostos_SOURCE_DIR}/apps/packaging/postinst
                                                 ${nostos_SOURCE_DIR}/apps/packaging/prerm)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libnostos0)
  set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The shared library with the C interface.")
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS tzdata)
  set(CPACK_DEBIAN_DEV_DESCRIPTION "The static libraries and the headers.")
  if(TARGET nostos_c)
    list(APPEND depends "libnostos0 (= ${nostos_VERSION})")
  endif()
  list(JOIN depends ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS)
  # Release 0.1 had these files in the command's package.
  set(CPACK_DEBIAN_DEV_PACKAGE_REPLACES "nostos (<= 0.1.0)")
  include(CPack)
endif()
