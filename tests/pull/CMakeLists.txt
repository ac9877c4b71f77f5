quadrille_test(pull SOURCES expression_test.cpp LINKS quadrille_pull)
