include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tenon)

install(DIRECTORY include/tenon TYPE INCLUDE)
install(TARGETS tenon_public_core tenon_base tenon_state tenon_join tenon_pipeline EXPORT tenon-core)
install(EXPORT tenon-core NAMESPACE tenon:: DESTINATION ${package_folder})
if(TENON_BUILD_SQL)
  install(TARGETS tenon_public_sql tenon_data tenon_expr tenon_plan tenon_format tenon_run tenon_connect
    tenon_kafka tenon_stores tenon_sql tenon_job tenon_library EXPORT tenon-sql)
  install(EXPORT tenon-sql NAMESPACE tenon:: DESTINATION ${package_folder})
endif()
if(TARGET tenon)
  install(TARGETS tenon)
endif()

write_basic_package_version_file(tenon-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tenon-config.cmake cmake/CoreDependencies.cmake cmake/SqlDependencies.cmake
  ${PROJECT_BINARY_DIR}/tenon-config-version.cmake DESTINATION ${package_folder})
