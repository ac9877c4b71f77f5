quadrille_test(alchemy SOURCES forces_test.cpp runs_test.cpp LINKS quadrille_fileio quadrille_simulation)
add_dependencies(test_alchemy quadrille)
target_compile_definitions(test_alchemy PRIVATE ${launching})
target_compile_options(test_alchemy PRIVATE -Wno-psabi)
