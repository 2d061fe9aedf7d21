nostos_add_library(nostos_plans engine estimate optimizer+physical script+sql)
target_link_libraries(nostos_plans PUBLIC nostos_connectors PRIVATE PkgConfig::RE2)
add_library(nostos::nostos ALIAS nostos_plans)
