quadrille_test(run SOURCES observer_test.cpp LINKS quadrille_run)
