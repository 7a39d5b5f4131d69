# Usage: hotloop_embed(LIBRARY TABLE FILE...)
# Puts text files into a library, as the table of base/embedded.h with that name. Files are given,
# and named in the table, by their paths below the project's folder.
function(hotloop_embed library table)
    set(texts "")
    set(rows "")
    foreach(file ${ARGN})
        string(MAKE_C_IDENTIFIER ${table}_${file} name)
        string(APPEND texts "EMBED(${name}, \"${PROJECT_SOURCE_DIR}/${file}\")\n")
        string(APPEND rows "    {\"${file}\", ${name}},\n")
    endforeach()
    set(source ${PROJECT_BINARY_DIR}/${table}.c)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
        "#include \"base/embedded.h\"\n\n@texts@\nconst Embedded @table@[] = {\n@rows@    {0}};\n")
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}")
    target_sources(${library} PRIVATE ${source})
endfunction()
