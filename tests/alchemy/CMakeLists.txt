quadrille_test(alchemy SOURCES forces_test.cpp runs_test.cpp LINKS quadrille_fileio quadrille_simulation)
add_dependencies(test_alchemy quadrille)
target_compile_definitions(test_alchemy PRIVATE
    TEST_MPIRUN="$<$<BOOL:${QUADRILLE_HAS_MPI}>:${MPIEXEC_EXECUTABLE}>"
    TEST_LAUNCHER="${PROJECT_SOURCE_DIR}/tests/support/mpirun.sh")
