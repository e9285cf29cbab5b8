# forge_embed_scripts(TARGET NAME...) adds the text of each NAME.sh as `const char NAME_script[]`.
function(forge_embed_scripts target)
    foreach(name ${ARGN})
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.sh)
        # Less to send for each Slurm step: no comment lines, and no indentation.
        file(READ ${name}.sh text)
        string(REGEX REPLACE "\n *#[^\n]*" "" text "\n${text}")
        string(REGEX REPLACE "\n[\n ]+" "\n" text "${text}")
        file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${name}.min "${text}")
        file(READ ${CMAKE_CURRENT_BINARY_DIR}/${name}.min digits HEX)
        string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
        file(GENERATE OUTPUT ${name}_script.c CONTENT "const char ${name}_script[] = {${bytes}0};\n")
        target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_script.c)
    endforeach()
endfunction()

# What the runners share that work through an agent on another machine.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(remote STATIC ${sources})
target_link_libraries(remote PUBLIC Forge::SDK PkgConfig::GLIB)
forge_embed_scripts(remote agent tether)
