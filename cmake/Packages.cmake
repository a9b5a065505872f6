# What CPack makes: the Debian packages tenon and libtenon-dev, and one tarball with both.
# The Parquet module is left out, since it works only with the Arrow that it was built against.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_COMPONENTS_ALL program library)
set(CPACK_PACKAGE_CONTACT "The Tenon maintainers" CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME tenon-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/PackageGrouping.cmake)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME tenon)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS tzdata)
# These are loaded when a script needs them.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "libcurl4, libhiredis0.14, libpq5, librdkafka1, libsqlite3-0")
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION
  "Joins files, pipes, Kafka topics and database tables, from SQL or from a\ncanvas in the browser, and accounts for every row.")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libtenon-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS libfmt-dev)
# For tenon::sql.
string(JOIN ", " CPACK_DEBIAN_LIBRARY_PACKAGE_RECOMMENDS libhowardhinnant-date-dev libhwy-dev libre2-dev
  libsimdjson-dev libutf8proc-dev libzstd-dev pkgconf tzdata zlib1g-dev)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION
  "The C++20 library, which joins streams of a program's own structs and runs\nSQL: headers, static libraries and a CMake package.")

include(CPack)
