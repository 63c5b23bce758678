if(NOT LAMINA_BUILD_TOOL)
  return()
endif()

lamina_add_test_area(tool)
lamina_use_tables(test_tool)
if(NOT LAMINA_TEST_TAG) # the tagged cases never start the tool
  add_dependencies(test_tool lamina_cli)
endif()
