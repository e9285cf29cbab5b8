add_library(forge_sdk INTERFACE)
add_library(Forge::SDK ALIAS forge_sdk)
target_include_directories(forge_sdk INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)
include(cmake/ForgePlugin.cmake)

# Puts a file in the build folder as well as in the install, so that either serves as a prefix.
function(forge_ship file folder)
    get_filename_component(name ${file} NAME)
    configure_file(${file} ${PROJECT_BINARY_DIR}/${folder}/${name} COPYONLY)
    install(FILES ${file} DESTINATION ${folder})
endfunction()

file(STRINGS include/forge/plugin.h abi REGEX "^#define FORGE_ABI_M(AJ|IN)OR ")
string(REGEX MATCHALL "[0-9]+" abi "${abi}")
list(JOIN abi . abi)
set(FORGE_ABI ${abi} PARENT_SCOPE)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(ForgeConfigVersion.cmake
    VERSION ${abi} COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
configure_file(forge.pc.in forge.pc @ONLY)

# These go with the program, whose `plugin new` reads them.
file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} template/*)
foreach(file ${templates})
    get_filename_component(folder ${file} DIRECTORY)
    forge_ship(${file} ${FORGE_LIB_DIR}/${folder})
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME forge-sdk)
forge_ship(include/forge/plugin.h include/forge)
forge_ship(${CMAKE_CURRENT_BINARY_DIR}/forge.pc lib/pkgconfig)
file(GLOB modules CONFIGURE_DEPENDS cmake/*.cmake)
foreach(file ${modules} ${CMAKE_CURRENT_BINARY_DIR}/ForgeConfigVersion.cmake)
    forge_ship(${file} lib/cmake/Forge)
endforeach()

# Holds the templates to the warnings and linters of the rest.
if(BUILD_TESTING)
    list(FILTER templates INCLUDE REGEX "\\.c$")
    add_library(forge_templates OBJECT ${templates})
    target_link_libraries(forge_templates PRIVATE Forge::SDK)
endif()
