# forge_stock_plugin(KIND NAME [LIBRARY...]) builds the C files of the current folder.
function(forge_stock_plugin kind name)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    forge_add_plugin(${kind} ${name} ${sources})
    target_link_libraries(${kind}-${name} PRIVATE ${ARGN})
    set_target_properties(${kind}-${name} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FORGE_PLUGIN_DIR})
endfunction()

# vendor/ is left out: each of its folders is a project of its own.
foreach(kind runner extractor store bisect)
    file(GLOB lists CONFIGURE_DEPENDS ${kind}/*/CMakeLists.txt)
    foreach(list ${lists})
        get_filename_component(folder ${list} DIRECTORY)
        # libpq and the libraries behind it are only for those who ask for them.
        set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME forge)
        if(folder MATCHES "/store/postgres$")
            set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME forge-postgres)
        endif()
        add_subdirectory(${folder})
    endforeach()
endforeach()
