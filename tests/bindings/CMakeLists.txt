# These need no package but Python itself. The rest are in tests/python.
if(TARGET nostos_c)
  nostos_add_script_tests(bindings)
endif()
