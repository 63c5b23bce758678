lamina_require_cli11()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lamina_add_program(lamina_cli ${sources})
set_target_properties(lamina_cli PROPERTIES OUTPUT_NAME lamina)
lamina_use_tables(lamina_cli)
target_compile_definitions(lamina_cli PRIVATE LAMINA_TOOL_VERSION="${PROJECT_VERSION}")
target_link_libraries(lamina_cli PRIVATE CLI11::CLI11)
target_precompile_headers(lamina_cli PRIVATE <CLI/CLI.hpp> <lamina/onnx.hpp> <lamina/train.hpp>)
