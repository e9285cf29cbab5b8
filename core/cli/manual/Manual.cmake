# The completion scripts and the man page.
set(manual_dir ${CMAKE_CURRENT_LIST_DIR})

# forge holds the scripts too, to print them wherever a package has put the files.
function(forge_completion shell script destination name)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${shell}_script.c)
    set(embed ${manual_dir}/../report/Embed.cmake)
    add_custom_command(OUTPUT ${source} DEPENDS ${manual_dir}/${script} ${embed} VERBATIM
        COMMAND ${CMAKE_COMMAND} -DSYMBOL=${shell}_script -DINPUTS=${manual_dir}/${script}
                -DOUTPUT=${source} -P ${embed})
    target_sources(forge PRIVATE ${source})
    install(FILES ${manual_dir}/${script} DESTINATION ${destination} RENAME ${name})
endfunction()
forge_completion(bash forge.bash share/bash-completion/completions forge)
forge_completion(zsh _forge share/zsh/site-functions _forge)

get_target_property(forge_sources forge SOURCES)
list(REMOVE_ITEM forge_sources ${manual_dir}/write_page.c)
set_property(TARGET forge PROPERTY SOURCES ${forge_sources})

set(page_source ${PROJECT_SOURCE_DIR}/docs/forge.1.in)
set(page ${PROJECT_BINARY_DIR}/share/man/man1/forge.1)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "With no CMAKE_CROSSCOMPILING_EMULATOR, forge(1) leaves the commands to --help")
    set(TABLES ".SH COMMANDS\n.B forge \\-\\-help\nlists them.")
    configure_file(${page_source} ${page} @ONLY)
else()
    # forge's own objects with another main(), so that the tables are the very same.
    add_executable(write-page ${manual_dir}/write_page.c
        "$<FILTER:$<TARGET_OBJECTS:forge>,EXCLUDE,/cli/main\\.c\\.o[a-z]*$>")
    add_dependencies(write-page forge)
    target_include_directories(write-page PRIVATE cli)
    get_target_property(forge_libraries forge LINK_LIBRARIES)
    target_link_libraries(write-page PRIVATE ${forge_libraries})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/man/man1)
    add_custom_command(OUTPUT ${page} COMMAND write-page ${page_source} ${page}
        DEPENDS write-page ${page_source} VERBATIM)
    add_custom_target(man-page ALL DEPENDS ${page})
endif()
install(FILES ${page} DESTINATION share/man/man1)
