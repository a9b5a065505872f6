# What tenon::sql links to besides. The build and the installed package both read this, and set tenon_required.
find_package(date ${tenon_required})
find_package(simdjson ${tenon_required})
find_package(ZLIB ${tenon_required})
find_package(PkgConfig ${tenon_required})
if(PkgConfig_FOUND)
  pkg_check_modules(tenon_hwy ${tenon_required} IMPORTED_TARGET libhwy)
  pkg_check_modules(tenon_re2 ${tenon_required} IMPORTED_TARGET re2)
  pkg_check_modules(tenon_utf8proc ${tenon_required} IMPORTED_TARGET libutf8proc)
  pkg_check_modules(tenon_zstd ${tenon_required} IMPORTED_TARGET libzstd)
endif()
set(tenon_dependencies date::date-tz simdjson::simdjson ZLIB::ZLIB
  PkgConfig::tenon_hwy PkgConfig::tenon_re2 PkgConfig::tenon_utf8proc PkgConfig::tenon_zstd)
