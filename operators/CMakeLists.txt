find_package(simdjson REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET GLOBAL libhwy)

nostos_add_library(nostos_operators aggregates alerts+odysseus catalogue+text combining expressions patterns relational
                   rows+windows state)
target_link_libraries(nostos_operators PUBLIC nostos_runtime
                      PRIVATE PkgConfig::RE2 PkgConfig::HWY absl::btree simdjson::simdjson)

# Highway includes this again for each instruction set.
set_source_files_properties(expressions/vector_loops.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
