# Describes the packages forge, forge-sdk and forge-postgres, and adds the target `packages`.
include(sdk/cmake/ForgePackage.cmake)

install(FILES README.md DESTINATION share/doc/forge)
install(DIRECTORY docs DESTINATION share/doc/forge FILES_MATCHING PATTERN *.md PATTERN *.png)
install(DIRECTORY configs DESTINATION share/doc/forge USE_SOURCE_PERMISSIONS)

forge_package_settings("The forge project <forge@example.invalid>")
list(PREPEND CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/Stage.cmake)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL "")
# The summary differs from package to package, so it is the first line of each description.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_FORGE_OBJDUMP ${CMAKE_OBJDUMP})
# Where a cross compiler keeps libraries that the loader of this machine does not know.
set(CPACK_FORGE_LIBRARY_DIRS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})

# forge_package(NAME PROCESSOR [DEBIAN_FIELD VALUE]...) packages the component NAME.
macro(forge_package name processor)
    list(APPEND CPACK_COMPONENTS_ALL ${name})
    string(TOUPPER ${name} key)
    set(CPACK_ARCHIVE_${key}_FILE_NAME ${name}-${PROJECT_VERSION}-${processor})
    set(CPACK_DEBIAN_${key}_PACKAGE_NAME ${name})
    set(fields ${ARGN})
    while(fields)
        list(POP_FRONT fields field value)
        set(CPACK_DEBIAN_${key}_${field} "${value}")
    endwhile()
endmacro()

string(REGEX MATCH "^[0-9]+" abi_major ${FORGE_ABI})
forge_package(forge ${CMAKE_SYSTEM_PROCESSOR}
    DESCRIPTION "build, test, compare and bisect NPU operator repositories
Finds the commit that broke or slowed an operator, from one JSON config and
without touching the checkout."
    PACKAGE_DEPENDS "bash, git (>= 1:2.32)"
    PACKAGE_RECOMMENDS "openssh-client, rsync"
    PACKAGE_SUGGESTS "forge-postgres, forge-sdk, slurm-client"
    PACKAGE_PROVIDES "forge-abi-${abi_major} (= ${FORGE_ABI})"
    # The gene finder, not snapd: it has a /usr/bin/forge of its own.
    PACKAGE_CONFLICTS snap)
forge_package(forge-sdk all
    DESCRIPTION "header and build files for forge plugins
The plugin header, with a CMake package and a pkg-config file."
    PACKAGE_ARCHITECTURE all
    PACKAGE_DEPENDS "forge (= ${PROJECT_VERSION})")
if(TARGET store-postgres)
    forge_package(forge-postgres ${CMAKE_SYSTEM_PROCESSOR}
        DESCRIPTION "PostgreSQL store for forge
Keeps the results of forge in a database that machines share."
        PACKAGE_DEPENDS "forge (= ${PROJECT_VERSION})")
endif()
include(CPack)

add_custom_target(packages USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -P ${CMAKE_CURRENT_LIST_DIR}/All.cmake)
