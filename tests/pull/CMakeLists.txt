quadrille_test(pull SOURCES coordinates_test.cpp expression_test.cpp mdrun_test.cpp steps_test.cpp
    LINKS quadrille_simulation quadrille_systems)
add_dependencies(test_pull quadrille)
target_compile_definitions(test_pull PRIVATE
    TEST_MPIRUN="$<$<BOOL:${QUADRILLE_HAS_MPI}>:${MPIEXEC_EXECUTABLE}>"
    TEST_LAUNCHER="${PROJECT_SOURCE_DIR}/tests/support/mpirun.sh")
