nostos_add_tests(text_tests absl::strings)
add_dependencies(text_tests nostos_command)
