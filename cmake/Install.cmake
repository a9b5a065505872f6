# What cmake --install installs, in the components program, library and parquet.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)

install(DIRECTORY include/tenon TYPE INCLUDE)
install(TARGETS tenon_public_core tenon_base tenon_state tenon_join tenon_pipeline EXPORT tenon-core)
install(EXPORT tenon-core NAMESPACE tenon:: DESTINATION ${package_folder})
if(TENON_BUILD_SQL)
  install(TARGETS tenon_public_sql tenon_data tenon_expr tenon_plan tenon_format tenon_run tenon_connect
    tenon_kafka tenon_stores tenon_sql tenon_job tenon_library EXPORT tenon-sql)
  install(EXPORT tenon-sql NAMESPACE tenon:: DESTINATION ${package_folder})
endif()

write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tenon-config.cmake cmake/CoreDependencies.cmake cmake/SqlDependencies.cmake
  ${PROJECT_BINARY_DIR}/tenon-config-version.cmake DESTINATION ${package_folder})

if(NOT TARGET tenon)
  return()
endif()

set(notices ${PROJECT_BINARY_DIR}/copyright)
set(manual_page ${PROJECT_BINARY_DIR}/tenon.1)
configure_file(packaging/tenon.1.in ${manual_page} @ONLY)
add_custom_command(OUTPUT ${manual_page}.gz COMMAND gzip -9 --no-name --keep --force ${manual_page} DEPENDS ${manual_page})
add_custom_command(OUTPUT ${notices}
  COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Doutput=${notices} -P ${PROJECT_SOURCE_DIR}/cmake/Notices.cmake
  DEPENDS tenon_page cmake/Notices.cmake VERBATIM)
add_custom_target(tenon_papers DEPENDS ${manual_page}.gz ${notices})
add_dependencies(tenon tenon_papers)
install(FILES ${notices} DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libtenon-dev)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS tenon)
install(FILES ${manual_page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/tenon.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME tenon)
install(FILES packaging/tenon.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES packaging/tenon.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _tenon)
install(FILES README.md ${notices} TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS)

include(cmake/Packages.cmake)
