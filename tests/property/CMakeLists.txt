nostos_add_tests(property_tests)
# The naive operators take most of the time.
target_compile_options(property_tests PRIVATE $<$<CONFIG:Release>:-O1>)
