quadrille_test(run SOURCES exchange_test.cpp observer_test.cpp LINKS quadrille_run)
