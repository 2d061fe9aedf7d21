find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(SERVICE REQUIRED IMPORTED_TARGET libmicrohttpd prometheus-cpp-core)

# A root that holds apps/ alone, so that no private header of a library can be found.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/root)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/root/apps SYMBOLIC)

# The apps take three times as long to compile when optimised, so only the files that rows pass through are.
file(GLOB hot_sources nostos/debs2012/*.cpp nostos/example_data.cpp service/shown_stream.cpp service/recent_rows.cpp
                      service/incident_log.cpp service/incident_readings.cpp service/stream_tail.cpp
                      service/row_sample.cpp service/summaries.cpp service/time_reduction.cpp)
add_library(nostos_command_rows OBJECT ${hot_sources})
nostos_configure(nostos_command_rows PUBLIC_ONLY)
set_target_properties(nostos_command_rows PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(nostos_command_rows PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/root)
target_link_libraries(nostos_command_rows PUBLIC nostos::nostos CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt
                                                 absl::strings absl::time absl::cleanup PkgConfig::SERVICE PkgConfig::RE2)

add_executable(nostos_command)
nostos_configure(nostos_command PUBLIC_ONLY)
nostos_add_folders(nostos_command common+nostos nostos/estimate service)
get_target_property(cold_sources nostos_command SOURCES)
list(REMOVE_ITEM cold_sources ${hot_sources})
set_target_properties(nostos_command PROPERTIES SOURCES "${cold_sources}" OUTPUT_NAME nostos
                                                RUNTIME_OUTPUT_DIRECTORY ${nostos_BINARY_DIR})
target_compile_definitions(nostos_command PRIVATE NOSTOS_VERSION="${nostos_VERSION}")
target_compile_options(nostos_command PRIVATE -O0)
target_link_libraries(nostos_command PRIVATE nostos_command_rows)
# Of each inline function the linker keeps the first copy that it meets, which must not be an unoptimised one.
set(layers $<TARGET_FILE:nostos_runtime> $<TARGET_FILE:nostos_operators> $<TARGET_FILE:nostos_connectors>
           $<TARGET_FILE:nostos_plans>)
target_link_options(nostos_command PRIVATE LINKER:--whole-archive ${layers} LINKER:--no-whole-archive)

include(studio/studio.cmake)

add_subdirectory(monitor)
nostos_configure(nostos_monitor PUBLIC_ONLY)
