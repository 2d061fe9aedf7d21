find_package(GTest REQUIRED)
include(GoogleTest)

set(NOSTOS_TESTED nostos::nostos)

# A test program from the source files of one folder. Tests build unoptimised, which is several times quicker.
function(nostos_add_tests target)
  add_executable(${target})
  nostos_configure(${target})
  nostos_add_folders(${target} .)
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE NOSTOS_SOURCE_DIR="${nostos_SOURCE_DIR}"
                                               NOSTOS_COMMAND="${nostos_BINARY_DIR}/nostos")
  target_link_libraries(${target} PRIVATE ${NOSTOS_TESTED} fmt::fmt GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
