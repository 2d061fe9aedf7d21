add_library(nostos_c SHARED)
nostos_configure(nostos_c)
nostos_add_folders(nostos_c c)
set_target_properties(nostos_c PROPERTIES OUTPUT_NAME nostos EXPORT_NAME c SOVERSION 0 LINK_DEPENDS
                                          ${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map
                                          LIBRARY_OUTPUT_DIRECTORY ${nostos_BINARY_DIR})
set_property(TARGET nostos_c PROPERTY INTERFACE_COMPILE_FEATURES)
add_library(nostos::c ALIAS nostos_c)
target_include_directories(nostos_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(nostos_c PRIVATE NOSTOS_VERSION="${nostos_VERSION}")
target_link_libraries(nostos_c PRIVATE nostos::nostos fmt::fmt absl::strings)
target_link_options(nostos_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map
                                     LINKER:--as-needed LINKER:--no-undefined)
file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(c/nostos.pc.in nostos.pc @ONLY)
