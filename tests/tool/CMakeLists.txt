if(NOT LAMINA_BUILD_TOOL)
  return()
endif()

lamina_add_test_area(tool)
target_include_directories(test_tool PRIVATE "${PROJECT_SOURCE_DIR}/tools/lamina")
if(NOT LAMINA_TEST_TAG) # the tagged cases never start the tool
  add_dependencies(test_tool lamina_cli)
endif()
