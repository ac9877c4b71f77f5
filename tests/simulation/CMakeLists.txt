quadrille_test(simulation SOURCES bad_driver_test.cpp coupling_test.cpp simulation_test.cpp
    LINKS quadrille_simulation quadrille_systems)
target_include_directories(test_simulation SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
