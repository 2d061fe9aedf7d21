find_package(benchmark REQUIRED)
find_program(PROTOC protoc REQUIRED)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET protobuf)

# The generated parser is the baseline for protobuf input.
set(example ${nostos_SOURCE_DIR}/plans/examples/debs2012)
add_custom_command(OUTPUT debs2012.pb.cc debs2012.pb.h
                   COMMAND ${PROTOC} --cpp_out=. -I ${example} debs2012.proto
                   DEPENDS ${example}/debs2012.proto)
add_library(debs2012_parser OBJECT debs2012.pb.cc)
target_include_directories(debs2012_parser SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(debs2012_parser PUBLIC PkgConfig::PROTOBUF)

add_executable(nostos_bench)
nostos_configure(nostos_bench)
nostos_add_folders(nostos_bench .)
set_property(SOURCE process.cpp PROPERTY COMPILE_DEFINITIONS NOSTOS_SOURCE_DIR="${nostos_SOURCE_DIR}"
                                                             NOSTOS_BINARY_DIR="${nostos_BINARY_DIR}")
target_link_libraries(nostos_bench PRIVATE nostos::nostos debs2012_parser benchmark::benchmark fmt::fmt
                                           absl::flat_hash_map absl::strings absl::time)
