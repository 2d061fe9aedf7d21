nostos_add_tests(language_tests absl::strings PkgConfig::HWY)
