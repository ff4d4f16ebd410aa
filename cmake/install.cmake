# What `cmake --install` and `cpack` lay out. Everything finds its neighbours by relative paths, so the tree can move.
include(CMakePackageConfigHelpers)

# TensorFlow's name is in a folder of its own, so that only a program whose library path names it switches.
set(compat_folder ${CMAKE_INSTALL_LIBDIR}/plateau)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Plateau)

install(TARGETS plateau EXPORT PlateauTargets)
install(DIRECTORY include/plateau TYPE INCLUDE)
install(TARGETS plateau_cli plateau_peer)
if(TARGET plateau_server)
  install(TARGETS plateau_server OPTIONAL)
  install(FILES ${PROJECT_BINARY_DIR}/bin/tensorflow_model_server TYPE BIN OPTIONAL)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS "tensorflow-model-server, tensorflow-model-server-universal")
endif()
install(TARGETS plateau_compat plateau_compat_cc LIBRARY DESTINATION ${compat_folder})
install(FILES ${PROJECT_BINARY_DIR}/lib/compat/libtensorflow_framework.so
              ${PROJECT_BINARY_DIR}/lib/compat/libtensorflow_framework.so.2 DESTINATION ${compat_folder})
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE.md README.md SECURITY.md TYPE DOC)
install(DIRECTORY ${all_notices}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/third-party)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples TYPE DOC REGEX "/(target|Cargo.lock|__pycache__)$" EXCLUDE)

install(EXPORT PlateauTargets NAMESPACE Plateau:: FILE PlateauConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(PlateauConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/PlateauConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_include /${pkgconfig_folder} /${CMAKE_INSTALL_INCLUDEDIR})
file(CONFIGURE OUTPUT plateau.pc @ONLY CONTENT [[
Name: Plateau
Description: A runtime for TensorFlow SavedModels whose memory stays flat
Version: @PROJECT_VERSION@
Cflags: -I${pcfiledir}/@pkgconfig_to_include@
Libs: -L${pcfiledir}/.. -lplateau
]])
file(CONFIGURE OUTPUT tensorflow.pc @ONLY CONTENT [[
Name: TensorFlow
Description: TensorFlow's C API on Plateau
Version: 2.19.1
Cflags: -I${pcfiledir}/../include
Libs: -L${pcfiledir}/.. -ltensorflow
]])
install(FILES ${PROJECT_BINARY_DIR}/plateau.pc DESTINATION ${pkgconfig_folder})
install(FILES ${PROJECT_BINARY_DIR}/tensorflow.pc DESTINATION ${compat_folder}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME plateau)
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runtime for TensorFlow SavedModels whose memory stays flat")
set(CPACK_PACKAGE_CONTACT "The Plateau authors")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
