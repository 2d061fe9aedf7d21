nostos_add_script_tests(manual)

file(GLOB pages CONFIGURE_DEPENDS ${nostos_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  nostos_add_program_tests(manual ${page})
endforeach()
