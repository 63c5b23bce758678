# The headers, the library, the tool, the package for find_package(lamina), and CPack's archives of them.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/lamina")

set_target_properties(lamina_onnx PROPERTIES EXPORT_NAME onnx)
install(TARGETS lamina lamina_onnx lamina_compiled EXPORT lamina-targets
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT lamina-targets NAMESPACE lamina:: DESTINATION "${package_dir}")
install(DIRECTORY include/lamina TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET lamina_cli)
  if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
    file(RELATIVE_PATH to_library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_target_properties(lamina_cli PROPERTIES
                          INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_library}")
  endif()
  install(TARGETS lamina_cli)
endif()

write_basic_package_version_file(lamina-config-version.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/lamina-config.cmake "${PROJECT_BINARY_DIR}/lamina-config-version.cmake"
        DESTINATION "${package_dir}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_CONTACT "The lamina authors")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "/\\.venv/" "/build/")
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-opencl-dev, opencl-clhpp-headers")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libprotozero-dev, pocl-opencl-icd | opencl-icd")
  include(CPack)
endif()
