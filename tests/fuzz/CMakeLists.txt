option(NOSTOS_BUILD_FUZZER "Link the libFuzzer program, which needs the fuzz preset" OFF)

nostos_add_tests(fuzz_tests)

# Compiled in every build, so that it is linted and keeps compiling.
add_library(fuzzer_main OBJECT fuzzer/main.cpp)
nostos_configure(fuzzer_main)
if(NOSTOS_BUILD_FUZZER)
  add_executable(fuzzer targets.cpp)
  nostos_configure(fuzzer)
  target_compile_definitions(fuzzer PRIVATE NOSTOS_SOURCE_DIR="${nostos_SOURCE_DIR}")
  target_link_libraries(fuzzer PRIVATE fuzzer_main nostos::nostos -fsanitize=fuzzer)
endif()
