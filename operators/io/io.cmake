# Sources, sinks, formats and transports: part of nostos_operators.
option(NOSTOS_WITH_MQTT "Build the MQTT source and sink (libmosquitto)" ON)
option(NOSTOS_WITH_KAFKA "Build the Kafka source and sink (librdkafka)" ON)
option(NOSTOS_WITH_HTTP "Build the HTTP sink (libcurl)" ON)

find_package(FastFloat REQUIRED)
find_package(simdjson REQUIRED)
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET GLOBAL libhwy)
pkg_check_modules(PROTOBUF REQUIRED IMPORTED_TARGET GLOBAL protobuf)

nostos_add_folders(nostos_operators io io/formats io/protobuf io/sinks io/sources io/transports)
target_include_directories(nostos_operators SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
target_link_libraries(nostos_operators PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> simdjson::simdjson PkgConfig::HWY
                                               PkgConfig::PROTOBUF)

# Highway includes these again for each instruction set.
set_source_files_properties(expressions/vector_loops.cpp io/formats/line_scan.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(nostos_add_connector name folder package)
  if(NOSTOS_WITH_${name})
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${package})
    nostos_add_folders(nostos_operators io/${folder})
    target_link_libraries(nostos_operators PRIVATE PkgConfig::${name})
    target_compile_definitions(nostos_operators PRIVATE NOSTOS_WITH_${name})
  endif()
endfunction()

nostos_add_connector(MQTT mqtt libmosquitto)
nostos_add_connector(KAFKA kafka rdkafka)
nostos_add_connector(HTTP http libcurl)
