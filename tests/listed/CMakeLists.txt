quadrille_test(listed SOURCES bonded.cpp virtual_sites.cpp LINKS quadrille_listed)
