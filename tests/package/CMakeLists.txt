add_test(NAME package.installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh installed ${nostos_BINARY_DIR})
