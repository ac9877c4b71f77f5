quadrille_test(fileio SOURCES tpr_test.cpp writers_test.cpp LINKS quadrille_fileio)
quadrille_test(damage SOURCES damage_test.cpp LINKS quadrille_test_readers)
