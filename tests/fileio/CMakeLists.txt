quadrille_test(fileio SOURCES tpr_test.cpp writers_test.cpp LINKS quadrille_fileio)
