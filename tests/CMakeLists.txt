include(GoogleTest)

# Like a layer, each test program is compiled as one file. The libraries and the fakes here are not.
set(programs_are_one_file ${CMAKE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD OFF)

add_subdirectory(support)
add_subdirectory(fuzz)

# Precompiled headers are valid only under equal flags, which every test program gets from here.
add_library(quadrille_test_options INTERFACE)
target_link_libraries(quadrille_test_options INTERFACE quadrille_options fmt::fmt GTest::gmock OpenMP::OpenMP_CXX)
# Tests take far longer to optimise than to run. Their own code gets only the sanitizers that are quick to compile.
target_compile_options(quadrille_test_options INTERFACE -O1 -fPIC
    "$<$<BOOL:${QUADRILLE_SANITIZE}>:-fno-sanitize=undefined;-fno-sanitize-address-use-after-scope>")

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(quadrille_test_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(quadrille_test_headers PRIVATE quadrille_test_options)
target_precompile_headers(quadrille_test_headers PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem> <functional>
    <map> <memory> <numeric> <optional> <random> <span> <vector> <fmt/format.h> <gmock/gmock.h>)

function(quadrille_test_program name support)
    cmake_parse_arguments(test "" "" "SOURCES;LINKS" ${ARGN})
    add_executable(test_${name} ${test_SOURCES})
    target_link_libraries(test_${name} PRIVATE quadrille_test_options ${support} ${test_LINKS})
    set_target_properties(test_${name} PROPERTIES UNITY_BUILD ${programs_are_one_file})
    target_precompile_headers(test_${name} REUSE_FROM quadrille_test_headers)
endfunction()

# quadrille_test(NAME SOURCES files... [LINKS targets...]) makes the program test_NAME.
function(quadrille_test name)
    quadrille_test_program(${name} quadrille_test_support ${ARGN})
    gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
endfunction()

# quadrille_rank_program(NAME SOURCES files... [LINKS targets...]) makes test_NAME, for every rank of a job to run.
function(quadrille_rank_program name)
    quadrille_test_program(${name} quadrille_test_ranks ${ARGN})
endfunction()

# quadrille_rank_test(NAME RANKS FILTER [PEERS]) runs those of its tests on that many ranks, unless that needs MPI and
# there is none. With PEERS, each so many ranks act as a node, and exchange by peer memory, even on the CPU.
function(quadrille_rank_test name ranks filter)
    if(ranks GREATER 1)
        set(launcher ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/mpirun.sh ${MPIEXEC_EXECUTABLE} ${ranks})
    endif()
    if(ranks EQUAL 1 OR QUADRILLE_HAS_MPI)
        set(test ${name}/${filter}/${ranks}-ranks)
        if(ARGN)
            string(APPEND test /${ARGN}-peers)
            list(PREPEND launcher env QUADRILLE_RANKS_PER_NODE=${ARGN})
        endif()
        add_test(NAME ${test} COMMAND ${launcher} $<TARGET_FILE:test_${name}> --gtest_filter=${filter})
        # Beside another test, every exchange would wait for the scheduler.
        set_tests_properties(${test} PROPERTIES PROCESSORS ${ranks} SKIP_RETURN_CODE 77)
    endif()
endfunction()

# The definitions for a test that starts ranks itself.
set(launching
    TEST_MPIRUN="$<$<BOOL:${QUADRILLE_HAS_MPI}>:${MPIEXEC_EXECUTABLE}>"
    TEST_LAUNCHER="${PROJECT_SOURCE_DIR}/tests/support/mpirun.sh")

# These are tested through the layers that use them.
list(REMOVE_ITEM layers core forces context minimise plumed batch)
foreach(layer IN LISTS layers)
    add_subdirectory(${layer})
endforeach()
