# Keeps the builder's umask and account out of packages. CPack runs this twice: on the staged files,
# and with CPACK_PACKAGE_FILES on what it made of them.
cmake_policy(VERSION 3.19)

# CPack's own tarball names the builder as the owner, to whom root's tar would hand the files. It
# also lacks what a script has added to a component.
function(forge_write_tarball name stage)
    list(GET CPACK_PACKAGE_FILES 0 first)
    get_filename_component(folder "${first}" DIRECTORY)
    file(GLOB tops RELATIVE "${stage}" "${stage}/*")
    execute_process(COMMAND tar -czf "${folder}/${name}.tar.gz" --sort=name
                            --owner=root:0 --group=root:0 -C "${stage}" ${tops}
                    COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(NOT CPACK_PACKAGE_FILES)
    execute_process(COMMAND chmod -R u=rwX,go=rX "${CPACK_TEMPORARY_DIRECTORY}"
                    COMMAND_ERROR_IS_FATAL ANY)
elseif(CPACK_GENERATOR STREQUAL "TGZ" AND CPACK_ARCHIVE_COMPONENT_INSTALL)
    foreach(component IN LISTS CPACK_COMPONENTS_ALL)
        string(TOUPPER ${component} key)
        forge_write_tarball(${CPACK_ARCHIVE_${key}_FILE_NAME}
                            "${CPACK_TEMPORARY_DIRECTORY}/${component}")
    endforeach()
elseif(CPACK_GENERATOR STREQUAL "TGZ")
    forge_write_tarball(${CPACK_PACKAGE_FILE_NAME} "${CPACK_TEMPORARY_DIRECTORY}")
endif()
