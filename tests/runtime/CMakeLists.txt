nostos_add_tests(runtime_tests absl::flat_hash_map)
