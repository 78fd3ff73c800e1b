# embed_files(TARGET SYMBOL BASE FILE...) compiles the files into TARGET as
# `const struct embedded_file SYMBOL[]` (render/embedded.h), each named by its path below BASE.
function(embed_files target symbol base)
  set(blobs "")
  set(rows "")
  set(index 0)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${base} ${file})
    set(blob ${symbol}_${index})
    string(APPEND blobs
      "__asm__(\".pushsection .rodata\\n${blob}: .incbin \\\"${file}\\\"\\n\"\n"
      "        \"${blob}_end: .byte 0\\n.popsection\");\n"
      "extern const char ${blob}[], ${blob}_end[];\n")
    string(APPEND rows "    {\"${name}\", ${blob}, ${blob}_end},\n")
    math(EXPR index "${index} + 1")
    # A compiler cache cannot see through .incbin, so the source carries each file's hash.
    file(MD5 ${file} hash)
    string(APPEND blobs "static const char ${blob}_md5[] __attribute__((unused)) = \"${hash}\";\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
    "#include \"render/embedded.h\"\n@blobs@const struct embedded_file @symbol@[] = {\n@rows@    {0}};\n")
  target_sources(${target} PRIVATE ${source})
endfunction()
