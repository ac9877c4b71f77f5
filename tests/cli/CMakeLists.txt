quadrille_test(cli SOURCES bench.cpp mdrun_coupling.cpp mdrun_ranks.cpp mdrun_restarts.cpp mdrun_results.cpp mdrun_usage.cpp LINKS quadrille_cli GTest::gmock)
add_dependencies(test_cli quadrille)
set_source_files_properties(mdrun_ranks.cpp PROPERTIES COMPILE_DEFINITIONS
    "TEST_MPIRUN=\"$<$<BOOL:${QUADRILLE_HAS_MPI}>:${MPIEXEC_EXECUTABLE}>\";TEST_LAUNCHER=\"${PROJECT_SOURCE_DIR}/tests/support/mpirun.sh\"")
