quadrille_test(fileio SOURCES dhdl_test.cpp parameters_test.cpp tpr_alchemy_test.cpp tpr_test.cpp writers_test.cpp
    LINKS quadrille_fileio)
quadrille_test(damage SOURCES damage_test.cpp old_files_test.cpp structure_test.cpp LINKS quadrille_test_readers)
