pkg_check_modules(FOUNDATION REQUIRED IMPORTED_TARGET libcjson yaml-0.1 libpcre2-8)
find_library(CSV_LIBRARY csv)
find_path(CSV_INCLUDE_DIR csv.h)
if(NOT CSV_LIBRARY OR NOT CSV_INCLUDE_DIR)
    message(FATAL_ERROR "libcsv was not found; on Debian it is in libcsv-dev, and "
                        "docs/install.md says how to build it elsewhere")
endif()

file(GLOB library_sources CONFIGURE_DEPENDS lib/*/*.c)
add_library(forge_core STATIC ${library_sources})
target_include_directories(forge_core PUBLIC lib)
target_include_directories(forge_core SYSTEM PUBLIC ${CSV_INCLUDE_DIR})
target_link_libraries(forge_core PUBLIC
    Forge::SDK PkgConfig::GLIB PkgConfig::FOUNDATION ${CSV_LIBRARY} ${CMAKE_DL_LIBS} m)

if(FORGE_FUZZ)
    target_compile_options(forge_core PRIVATE -fsanitize=fuzzer-no-link)
endif()

pkg_check_modules(LIBGIT2 REQUIRED IMPORTED_TARGET libgit2>=1.1)
add_library(objects MODULE lib/bisect/objects/objects.c)
target_link_libraries(objects PRIVATE PkgConfig::GLIB PkgConfig::LIBGIT2)
# Ubuntu 22.04's libgit2 checks no owners, and passes over an option that it does not know.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${LIBGIT2_INCLUDE_DIRS})
check_c_source_compiles("#include <git2.h>\nint main(void) { return GIT_OPT_SET_OWNER_VALIDATION; }"
                        LIBGIT2_CHECKS_OWNERS)
if(NOT LIBGIT2_CHECKS_OWNERS)
    target_compile_definitions(objects PRIVATE GIT_OPT_SET_OWNER_VALIDATION=-1)
endif()
set_target_properties(objects PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${FORGE_LIB_DIR})
install(TARGETS objects LIBRARY DESTINATION ${FORGE_LIB_DIR})

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(forge ${cli_sources})
target_include_directories(forge PRIVATE cli)
target_compile_definitions(forge PRIVATE FORGE_LIB_DIR="${FORGE_LIB_DIR}")
target_link_libraries(forge PRIVATE forge_core)
set_target_properties(forge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS forge RUNTIME DESTINATION bin)

include(cli/report/Page.cmake)
include(cli/manual/Manual.cmake)
