# These link the runtime alone, so that building them for ThreadSanitizer is quick.
set(NOSTOS_TESTED nostos_runtime)
nostos_add_tests(runtime_tests absl::flat_hash_map)

add_executable(planted_race planted/planted_race.cpp)
nostos_configure(planted_race)
target_link_libraries(planted_race PRIVATE nostos_runtime)
