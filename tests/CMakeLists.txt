pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE forge_core PkgConfig::CMOCKA)
    add_test(NAME unit/${name} COMMAND ${name})
endforeach()

file(GLOB e2e_tests CONFIGURE_DEPENDS e2e/test_*.py)
if(FORGE_SANITIZE)
    # Nobody packages such a build.
    list(FILTER e2e_tests EXCLUDE REGEX "/test_packages\\.py$")
endif()
foreach(source ${e2e_tests})
    get_filename_component(name ${source} NAME_WE)
    add_test(NAME e2e/${name} COMMAND ${PYTEST} -q -p no:cacheprovider ${source})
    set_tests_properties(e2e/${name} PROPERTIES TIMEOUT 600
        ENVIRONMENT "FORGE_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
endforeach()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
