# The package `lamina`. `pip install` builds it from pyproject.toml, as the install component "python".
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(lamina_python NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(lamina_python PROPERTIES OUTPUT_NAME _core)
target_compile_definitions(lamina_python PRIVATE LAMINA_VERSION="${PROJECT_VERSION}")
lamina_wrap_compiled(lamina_python ${sources})
if(TARGET lint_lamina_python)
  target_include_directories(lint_lamina_python SYSTEM PRIVATE "${NB_DIR}/include" ${Python_INCLUDE_DIRS})
endif()
add_dependencies(lamina_python lamina_cli)

set(component COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY lamina DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
install(TARGETS lamina_python LIBRARY DESTINATION lamina ${component})
install(TARGETS lamina_cli RUNTIME DESTINATION lamina/bin ${component})
nanobind_add_stub(lamina_python_stub INSTALL_TIME MODULE lamina._core PYTHON_PATH . OUTPUT lamina/_core.pyi
                  PATTERN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt" ${component})
