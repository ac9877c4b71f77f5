quadrille_test(dynamics SOURCES integrator_test.cpp LINKS quadrille_dynamics)
