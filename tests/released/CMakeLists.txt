# Programs that were written against the first release. They are never edited.
nostos_add_program_tests(released ${CMAKE_CURRENT_SOURCE_DIR}/programs.md)

add_executable(released_monitor monitor.cpp)
nostos_configure(released_monitor PUBLIC_ONLY)
target_compile_options(released_monitor PRIVATE -O0)
target_link_libraries(released_monitor PRIVATE nostos::nostos)
add_test(NAME released.monitor COMMAND released_monitor)
