# The parts of the service that stand on their own. The rest is tested through the command.
set(NOSTOS_TESTED nostos_operators)
nostos_add_tests(service_tests)
set(parts ${nostos_SOURCE_DIR}/apps/service/source_paces.cpp ${nostos_SOURCE_DIR}/apps/service/time_reduction.cpp)
target_sources(service_tests PRIVATE ${parts})
set_source_files_properties(${parts} PROPERTIES UNITY_GROUP _)
