cmake_minimum_required(VERSION 3.16)
project(forge VERSION 0.2.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
option(BUILD_TESTING "Build the tests" ON)
option(FORGE_WERROR "Treat warnings as errors" OFF)
option(FORGE_SANITIZE "Build with ASan and UBSan" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 FORGE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow)
# clang takes a variable that is there for its cleanup, such as a lock, to be unused.
add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-unused-variable>)
add_link_options(LINKER:--as-needed)
if(FORGE_WERROR)
    add_compile_options(-Werror)
endif()
if(FORGE_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
    if(CMAKE_C_COMPILER_ID STREQUAL Clang AND BUILD_TESTING)
        set(FORGE_FUZZ ON)
    endif()
endif()

# The build folder has the installed layout, so bin/forge finds its files the same way in both.
set(FORGE_LIB_DIR lib/forge)
set(FORGE_PLUGIN_DIR ${FORGE_LIB_DIR}/plugins)
# A component is named after the package that holds it.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME forge)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.68)
# A call that the oldest GLib lacks draws a warning.
target_compile_definitions(PkgConfig::GLIB INTERFACE
    GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68)

add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(plugins)
include(core/package/Package.cmake)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
