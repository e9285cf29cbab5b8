# find_package(Forge 1.0), where the version is that of the plugin ABI, gives:
#   Forge::SDK               the target with the header
#   Forge_EXECUTABLE         the path of the forge program
#   forge_add_plugin()       see ForgePlugin.cmake
#   forge_package_plugins()  see ForgePackage.cmake
get_filename_component(Forge_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(Forge_EXECUTABLE "${Forge_PREFIX}/bin/forge")

if(NOT TARGET Forge::SDK)
    add_library(Forge::SDK INTERFACE IMPORTED)
    target_include_directories(Forge::SDK INTERFACE "${Forge_PREFIX}/include")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/ForgePlugin.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/ForgePackage.cmake")
