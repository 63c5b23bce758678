lamina_add_test_area(row)

# The stress tests expect no row to take the slower way, and a row does if another process holds the GPU.
if(TEST row)
  set_tests_properties(row PROPERTIES RUN_SERIAL ON)
endif()
