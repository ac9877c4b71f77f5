# Builds the examples against an installed Quadrille:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(QuadrilleExamples LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
enable_testing()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
endif()
find_package(Quadrille REQUIRED)

function(example name source)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE Quadrille::quadrille m)
    add_test(NAME ${name} COMMAND ${ARGN} $<TARGET_FILE:${name}>)
endfunction()

example(argon argon.cpp)
example(madelung madelung.c)

if(CMAKE_Fortran_COMPILER)
    example(ion_pair ion_pair.f90)
    target_link_libraries(ion_pair PRIVATE Quadrille::fortran)
endif()

find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
    example(ranks ranks.cpp ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
    target_link_libraries(ranks PRIVATE MPI::MPI_CXX)
    # Open MPI otherwise refuses to run in a container, or on one core.
    set_tests_properties(ranks PROPERTIES ENVIRONMENT
        "OMPI_ALLOW_RUN_AS_ROOT=1;OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1;OMPI_MCA_rmaps_base_oversubscribe=1")
endif()
