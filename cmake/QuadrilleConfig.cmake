include(${CMAKE_CURRENT_LIST_DIR}/QuadrilleTargets.cmake)

# A compiled module serves only the compiler that made it, so each project builds its own.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET Quadrille::fortran)
    get_target_property(quadrille_includes Quadrille::quadrille INTERFACE_INCLUDE_DIRECTORIES)
    add_library(quadrille_fortran STATIC EXCLUDE_FROM_ALL ${quadrille_includes}/quadrille/quadrille.f90)
    add_library(Quadrille::fortran ALIAS quadrille_fortran)
    set_target_properties(quadrille_fortran PROPERTIES
        Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/quadrille_fortran POSITION_INDEPENDENT_CODE ON)
    target_include_directories(quadrille_fortran INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/quadrille_fortran)
    target_link_libraries(quadrille_fortran PUBLIC Quadrille::quadrille)
    unset(quadrille_includes)
endif()
