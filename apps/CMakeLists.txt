find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(nostos_command)
nostos_configure(nostos_command)
nostos_add_folders(nostos_command nostos nostos/debs2012)
set_target_properties(nostos_command PROPERTIES OUTPUT_NAME nostos RUNTIME_OUTPUT_DIRECTORY ${nostos_BINARY_DIR})
target_compile_definitions(nostos_command PRIVATE NOSTOS_VERSION="${nostos_VERSION}")
target_link_libraries(nostos_command PRIVATE nostos::nostos CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt
                                             absl::strings absl::time)
# These files only describe flags, and take three times as long to compile when optimised.
file(GLOB flag_sources nostos/main.cpp nostos/*_command.cpp)
set_source_files_properties(${flag_sources} PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(monitor)
nostos_configure(nostos_monitor)
