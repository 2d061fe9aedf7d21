pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

nostos_add_library(nostos_operators aggregates catalogue combining expressions patterns rows state windows)
target_link_libraries(nostos_operators PUBLIC nostos_runtime PRIVATE PkgConfig::RE2 absl::btree)

include(io/io.cmake)
