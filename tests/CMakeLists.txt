include(GoogleTest)

add_subdirectory(support)

# quadrille_test(NAME SOURCES files... [LINKS targets...]) makes the program test_NAME.
function(quadrille_test name)
    cmake_parse_arguments(test "" "" "SOURCES;LINKS" ${ARGN})
    add_executable(test_${name} ${test_SOURCES})
    target_link_libraries(test_${name} PRIVATE quadrille_test_support ${test_LINKS})
    # Tests take far longer to optimise than to run.
    target_compile_options(test_${name} PRIVATE -O1)
    gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

# The core is tested through the layers that use it.
list(REMOVE_ITEM layers core)
foreach(layer IN LISTS layers)
    add_subdirectory(${layer})
endforeach()
