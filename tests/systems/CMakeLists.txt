quadrille_test(systems SOURCES systems.cpp LINKS quadrille_systems)
