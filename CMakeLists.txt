cmake_minimum_required(VERSION 3.22)
project(Quadrille VERSION 0.2.0 LANGUAGES CXX
    DESCRIPTION "Nonbonded forces for molecular dynamics, on CPUs and GPUs")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Each layer is compiled as one file, which reads its headers once and takes half the time.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(QUADRILLE_EXTENSION_ONLY "Build only the Python package's extension, for an installed library" OFF)
if(QUADRILLE_EXTENSION_ONLY)
    include(cmake/ExtensionOnly.cmake)
    return()
endif()

include(cmake/Dependencies.cmake)
include(cmake/GroupKernels.cmake)
# The precompiled headers of the layers must get the sanitizers too, so those come first.
include(cmake/Sanitizers.cmake)
include(cmake/Layers.cmake)

# A layer may link only those before it.
set(layers core gpu_utils comm hardware domdec forces nbnxm ewald listed alchemy applied pull awh external
    dynamics context minimise simulation fileio systems plumed run diagnostics batch api cli)
foreach(layer IN LISTS layers)
    add_subdirectory(src/${layer})
endforeach()

option(QUADRILLE_PYTHON "Build the Python package's extension, as pip does" OFF)
if(QUADRILLE_PYTHON)
    add_subdirectory(src/python)
endif()

include(cmake/Install.cmake)

option(QUADRILLE_PACKAGE_TESTS "Also test the installed copies and the Python package, with tools from PyPI" OFF)
option(QUADRILLE_TESTS "Build the tests, if GoogleTest is found" ON)
if(QUADRILLE_TESTS AND GTest_FOUND)
    enable_testing()
    add_subdirectory(tests)
    if(QUADRILLE_PACKAGE_TESTS)
        add_subdirectory(tests/packaging)
    endif()
endif()
