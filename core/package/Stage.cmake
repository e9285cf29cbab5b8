# CPack runs this on the staged files, which lie in a folder for each package.
cmake_policy(VERSION 3.19)

if(CPACK_GENERATOR STREQUAL "DEB")
    set(share ${CPACK_TEMPORARY_DIRECTORY}/forge/usr/share)
    file(GLOB pages ${share}/man/man*/*)
    if(pages)
        execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
    endif()
    # Debian's zsh reads site-functions only below /usr/local.
    if(EXISTS ${share}/zsh/site-functions)
        file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
    endif()
else()
    include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)
    foreach(package IN LISTS CPACK_COMPONENTS_ALL)
        bundle_package(${package})
    endforeach()
endif()
