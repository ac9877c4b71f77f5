option(QUADRILLE_WERROR "Treat compiler warnings as errors" OFF)

add_library(quadrille_options INTERFACE)
target_include_directories(quadrille_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Nothing reads errno or traps after arithmetic; saying so lets sqrt and rint be single instructions.
# Arithmetic is fused only where a source asks for that, so that the host's results do not depend on the processor.
# A switch that leaves out a kind of interaction would give wrong physics, so that warning is always an error.
target_compile_options(quadrille_options INTERFACE
    -Wall -Wextra -Wpedantic -Werror=switch -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math
    -ffp-contract=off $<$<BOOL:${QUADRILLE_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # g++ takes the sources of a unity build for headers.
    target_compile_options(quadrille_options INTERFACE -Wno-subobject-linkage)
endif()

# The layers also go into the shared library, which exports only its public interface.
function(quadrille_layer_flags target)
    target_link_libraries(${target} PUBLIC quadrille_options fmt::fmt OpenMP::OpenMP_CXX)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()

# Reading the standard headers would take most sources longer than their own code does.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(quadrille_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
quadrille_layer_flags(quadrille_headers)
target_precompile_headers(quadrille_headers PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem> <fstream>
    <functional> <map> <memory> <numeric> <optional> <set> <span> <vector> <fmt/format.h> <fmt/ranges.h>)

# quadrille_layer(NAME [COLD] [EXCEPT paths...] [LINKS layers-and-libraries...]) makes the target quadrille_NAME of every
# source under the folder, but those that start with one of the paths. No step spends its time in a COLD
# layer, which is therefore optimised less, and is built much sooner.
function(quadrille_layer name)
    cmake_parse_arguments(layer COLD "" "EXCEPT;LINKS" ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
    foreach(path IN LISTS layer_EXCEPT)
        list(FILTER sources EXCLUDE REGEX ^${path})
    endforeach()
    add_library(quadrille_${name} STATIC ${sources})
    quadrille_layer_flags(quadrille_${name})
    target_link_libraries(quadrille_${name} PUBLIC ${layer_LINKS})
    if(layer_COLD)
        target_compile_options(quadrille_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
    endif()
    target_precompile_headers(quadrille_${name} REUSE_FROM quadrille_headers)
endfunction()
