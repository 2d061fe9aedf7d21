find_package(Python3 REQUIRED COMPONENTS Interpreter)

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME command.${name} COMMAND Python3::Interpreter -B ${script})
  set_tests_properties(command.${name} PROPERTIES ENVIRONMENT NOSTOS=${nostos_BINARY_DIR}/nostos)
endforeach()
