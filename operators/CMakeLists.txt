pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)

nostos_add_library(nostos_operators aggregates catalogue combining expressions patterns rows state windows)
target_link_libraries(nostos_operators PUBLIC nostos_runtime PRIVATE PkgConfig::RE2 PkgConfig::HIGHWAY absl::btree)

include(io/io.cmake)
