quadrille_test(cli SOURCES bench.cpp mdrun_results.cpp mdrun_usage.cpp LINKS quadrille_cli)
add_dependencies(test_cli quadrille)
