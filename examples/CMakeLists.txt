# Each .cpp file here is one program: demo.cpp is the target example_demo. host_project/ is a project of its own.
if(LAMINA_BUILD_EXAMPLES)
  file(GLOB examples CONFIGURE_DEPENDS *.cpp)
  foreach(source IN LISTS examples)
    get_filename_component(name "${source}" NAME_WE)
    lamina_add_program(example_${name} "${source}")
  endforeach()
  add_subdirectory(fashion_mnist)
endif()
