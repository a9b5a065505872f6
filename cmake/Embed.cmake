# Writes `output`, which defines serve/embedded.h from the folders `examples` and, unless it is empty, `page`.

function(embed folder prefix)
  file(GLOB_RECURSE paths RELATIVE ${folder} ${folder}/*)
  foreach(path IN LISTS paths)
    file(READ ${folder}/${path} bytes HEX)
    file(SIZE ${folder}/${path} size)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    file(APPEND ${output} "  {\"${prefix}${path}\", {\"${bytes}\", ${size}}},\n")
  endforeach()
endfunction()

file(WRITE ${output} "#include \"serve/embedded.h\"\n\nconstexpr tenon::serve::EmbeddedFile files[] = {\n")
embed(${examples} "")
if(page)
  embed(${page} page/)
endif()
file(APPEND ${output}
  "};\n\nstd::span<const tenon::serve::EmbeddedFile> tenon::serve::embedded_files() { return files; }\n")
