# Writes Tenon's licence to `output`, and after it those of the code that is compiled into the program.
set(text "Tenon is under the Apache License 2.0.\n\n")
file(READ ${source}/LICENSE licence)
string(APPEND text "${licence}")

macro(add_notice name path)
  if(EXISTS ${path})
    file(READ ${path} licence)
    string(APPEND text "\n\n==== ${name} ====\n\n${licence}")
  endif()
endmacro()

foreach(package libboost1.81-dev libcli11-dev libfast-float-dev libhowardhinnant-date-dev libxxhash-dev nlohmann-json3-dev)
  add_notice(${package} /usr/share/doc/${package}/copyright)
endforeach()

file(READ ${source}/web/package-lock.json lock)
string(JSON packages GET "${lock}" packages)
file(GLOB licences RELATIVE ${source}/web ${source}/web/node_modules/*/LICENSE* ${source}/web/node_modules/@*/*/LICENSE*)
foreach(path IN LISTS licences)
  cmake_path(GET path PARENT_PATH package)
  string(JSON only_builds ERROR_VARIABLE no_such_member GET "${packages}" ${package} dev)
  if(NOT only_builds)
    string(REPLACE node_modules/ "" name ${package})
    add_notice(${name} ${source}/web/${path})
  endif()
endforeach()

file(WRITE ${output} "${text}")
