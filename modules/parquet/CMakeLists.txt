# The module that reads and writes Parquet. The program loads it when a query needs it.
add_library(tenon_parquet MODULE parquet.cpp)
target_include_directories(tenon_parquet PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(tenon_parquet PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} CXX_VISIBILITY_PRESET hidden INSTALL_RPATH_USE_LINK_PATH ON)
tenon_warnings(tenon_parquet)

if(TENON_PYARROW)
  file(GLOB libraries ${TENON_PYARROW}/libarrow.so.* ${TENON_PYARROW}/libparquet.so.*)
  if(NOT libraries)
    message(FATAL_ERROR "TENON_PYARROW is ${TENON_PYARROW}, which is not the folder of the Python package pyarrow")
  endif()
  target_include_directories(tenon_parquet SYSTEM PRIVATE ${TENON_PYARROW}/include)
  target_link_libraries(tenon_parquet PRIVATE ${libraries})
else()
  find_package(Parquet REQUIRED)
  target_link_libraries(tenon_parquet PRIVATE Parquet::parquet_shared)
endif()

if(TENON_INSTALL)
  install(TARGETS tenon_parquet DESTINATION lib/tenon COMPONENT parquet)
endif()
