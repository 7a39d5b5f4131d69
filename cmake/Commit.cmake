# Gives the commands `built_commit`, which is empty outside git. It is written again only after a
# source or git's HEAD has changed, by this same file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
    # Naming .git keeps git from finding a repository that merely surrounds the sources.
    execute_process(COMMAND git --git-dir=.git describe --always --abbrev=12 --dirty --exclude=*
        OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    file(WRITE ${output} "const char built_commit[] = \"${commit}\";\n")
    return()
endif()

execute_process(COMMAND git --git-dir=.git rev-parse --absolute-git-dir
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE git_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
set(git_files "")
if(git_folder)
    file(GLOB git_files CONFIGURE_DEPENDS ${git_folder}/HEAD ${git_folder}/logs/HEAD)
endif()
set(patterns base cli cmake include kernels multi_gpu samples sim tools train)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM patterns APPEND "/[a-z]*.[chy]*")
file(GLOB_RECURSE built_files CONFIGURE_DEPENDS ${patterns})

set(commit_source ${PROJECT_BINARY_DIR}/commit.c)
add_custom_command(OUTPUT ${commit_source}
    COMMAND ${CMAKE_COMMAND} -Doutput=${commit_source} -P ${CMAKE_CURRENT_LIST_FILE}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${git_files} ${built_files} ${PROJECT_SOURCE_DIR}/CMakeLists.txt
    VERBATIM)
target_sources(hotloop_commands PRIVATE ${commit_source})
