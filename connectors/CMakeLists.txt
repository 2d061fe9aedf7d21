option(NOSTOS_WITH_MQTT "Build the MQTT source and sink (libmosquitto)" ON)
option(NOSTOS_WITH_KAFKA "Build the Kafka source and sink (librdkafka)" ON)
option(NOSTOS_WITH_HTTP "Build the HTTP source and sink, and the Alertmanager sink (libcurl, libmicrohttpd)" ON)
option(NOSTOS_WITH_SQLITE "Build the SQLite sink (libsqlite3)" ON)
option(NOSTOS_WITH_POSTGRESQL "Build the PostgreSQL sink (libpq)" ON)

find_package(FastFloat REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET GLOBAL protobuf)

nostos_add_library(nostos_connectors .+sinks+sources+file_reading csv inference json+influx+regex protobuf
                   kit+values+files+timer)
target_include_directories(nostos_connectors SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(nostos_connectors PUBLIC nostos_operators
                      PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> simdjson::simdjson PkgConfig::HWY PkgConfig::PROTOBUF
                              PkgConfig::RE2 PkgConfig::ZSTD ZLIB::ZLIB)

# Highway includes these again for each instruction set.
set_source_files_properties(csv/line_scan.cpp kit/number_runs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(transports tcp)
function(nostos_add_connector name folder)
  if(NOSTOS_WITH_${name})
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
    set(transports ${transports}+${folder} PARENT_SCOPE)
    target_link_libraries(nostos_connectors PRIVATE PkgConfig::${name})
    target_compile_definitions(nostos_connectors PRIVATE NOSTOS_WITH_${name})
  endif()
endfunction()

nostos_add_connector(MQTT mqtt libmosquitto)
nostos_add_connector(KAFKA kafka rdkafka)
nostos_add_connector(HTTP http libcurl libmicrohttpd)
nostos_add_connector(SQLITE sqlite sqlite3)
nostos_add_connector(POSTGRESQL postgresql libpq)
nostos_add_folders(nostos_connectors ${transports})
