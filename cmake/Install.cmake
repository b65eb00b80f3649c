if(SKBUILD)
  install(TARGETS inspan_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
  install(TARGETS _native inspan_program DESTINATION inspan)
  if(INSPAN_WHEEL_FILES)
    install(DIRECTORY ${INSPAN_WHEEL_FILES}/ DESTINATION inspan)
  endif()
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/inspan)
install(TARGETS inspan_cli)
install(TARGETS inspan EXPORT inspan)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/inspan DESTINATION lib OPTIONAL)  # ./run's ONNX Runtime.
install(DIRECTORY include/inspan TYPE INCLUDE)
install(EXPORT inspan NAMESPACE inspan:: FILE inspanConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(inspanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/inspanConfigVersion.cmake DESTINATION ${package_dir})

# The prefix is known only when installing: --prefix and the Debian package change it.
install(CODE "
  cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_BINDIR}\" inspan OUTPUT_VARIABLE program)
  string(REGEX REPLACE \"^.*/_CPack_Packages/.*/usr/\" /usr/ program \"\${program}\")
  configure_file(\"${PROJECT_SOURCE_DIR}/packaging/inspan.service.in\"
                 \"${PROJECT_BINARY_DIR}/inspan.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/inspan.service DESTINATION lib/systemd/system)
install(FILES packaging/inspan.sysusers DESTINATION lib/sysusers.d RENAME inspan.conf)

set(share ${CMAKE_INSTALL_DATADIR})
install(FILES packaging/completion/inspan DESTINATION ${share}/bash-completion/completions)
install(FILES packaging/completion/_inspan DESTINATION ${share}/zsh/vendor-completions)
install(FILES packaging/completion/inspan.fish DESTINATION ${share}/fish/vendor_completions.d)
install(FILES LICENSE TYPE DOC RENAME copyright)
# Slim systems drop it. The font holds the same text.
install(FILES /usr/share/doc/fonts-dejavu-core/copyright TYPE DOC RENAME copyright.dejavu OPTIONAL)

include(cmake/Package.cmake)
