# These start PostgreSQL and Redis themselves, and fail if they are not installed.
foreach(area postgres sqlite redis web)
  add_test(NAME stores.${area} COMMAND python3 -B -m unittest ${area}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(stores.${area} PROPERTIES TIMEOUT 300
    ENVIRONMENT "TENON=${program};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/program")
endforeach()
