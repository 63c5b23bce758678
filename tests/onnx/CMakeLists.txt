lamina_add_test_area(onnx)

# For the checks against ONNX Runtime in peer/, which docs/models.md describes. Built only on request.
lamina_add_program(onnx_reference_server peer/reference_server.cpp)
target_include_directories(onnx_reference_server PRIVATE ..)
set_target_properties(onnx_reference_server PROPERTIES EXCLUDE_FROM_ALL ON)
