set(Forge_PACKAGE_TIDY "${CMAKE_CURRENT_LIST_DIR}/ForgePackageTidy.cmake")

# What forge's own packages and those of plugins have in common.
macro(forge_package_settings maintainer)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_CONTACT "${maintainer}")
    set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
    # Tarballs unpack into one prefix, over each other.
    set(CPACK_INCLUDE_TOPLEVEL_DIRECTORY OFF)
    set(CPACK_STRIP_FILES ON)
    set(CPACK_PRE_BUILD_SCRIPTS "${Forge_PACKAGE_TIDY}")
    set(CPACK_POST_BUILD_SCRIPTS "${Forge_PACKAGE_TIDY}")
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
    set(CPACK_VERBATIM_VARIABLES ON)
endmacro()

# forge_package_plugins("NAME <ADDRESS>") lets `cpack` make a tarball of the project's plugins, and
# `cpack -G DEB` a package that depends on a forge that can load them.
macro(forge_package_plugins maintainer)
    forge_package_settings("${maintainer}")
    set(CPACK_PACKAGE_DESCRIPTION "Plugins for forge, which builds, tests and bisects operators.")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "forge-abi-${Forge_VERSION_MAJOR} (>= ${Forge_VERSION})")
    include(CPack)
endmacro()
