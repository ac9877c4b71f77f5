quadrille_test(api
    SOURCES library_test.cpp user_force_test.cpp ../ewald/ewald_sum.cpp
    LINKS quadrille_test_systems quadrille_library quadrille_nbnxm quadrille_fileio)

add_test(NAME Library.ExportsOnlyItsInterface
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh
        $<TARGET_FILE:quadrille_library> ${PROJECT_SOURCE_DIR}/src/api/include/quadrille/quadrille.h)

if(QUADRILLE_HAS_MPI)
    quadrille_rank_program(api_ranks
        SOURCES ranks_test.cpp
        LINKS quadrille_test_systems quadrille_library MPI::MPI_CXX)
    quadrille_rank_test(api_ranks 3 Ranks.*)
endif()

# A benchmark, for docs/library.md.
add_executable(call_cost EXCLUDE_FROM_ALL call_cost.cpp)
target_link_libraries(call_cost PRIVATE quadrille_library quadrille_simulation quadrille_fileio)
