find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  message(STATUS "No zlib: the Fashion-MNIST example will not be built")
  return()
endif()

lamina_add_program(example_fashion_mnist main.cpp)
target_link_libraries(example_fashion_mnist PRIVATE ZLIB::ZLIB)
