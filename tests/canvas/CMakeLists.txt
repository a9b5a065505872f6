foreach(area flows wizards runs workspace)
  add_test(NAME canvas.${area} COMMAND python3 -B -m unittest ${area}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(canvas.${area} PROPERTIES TIMEOUT 300
    ENVIRONMENT "TENON=${program};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/program")
endforeach()

# The page, in Chromium. It fails if the program was built without the page.
add_test(NAME canvas.page COMMAND npm test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/web)
set_tests_properties(canvas.page PROPERTIES TIMEOUT 900 PROCESSORS 2 ENVIRONMENT TENON=${program})
