quadrille_test(awh SOURCES bias_test.cpp runs_test.cpp walkers_test.cpp LINKS quadrille_simulation quadrille_fileio)
add_dependencies(test_awh quadrille)
target_compile_definitions(test_awh PRIVATE ${launching})
