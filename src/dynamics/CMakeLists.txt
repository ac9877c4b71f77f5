quadrille_layer(dynamics
    SOURCES
        barostat.cpp constraint_groups.cpp integrator.cpp kinetics.cpp langevin.cpp leap_frog.cpp
        lincs_network.cpp random_stream.cpp thermostat.cpp
    LINKS quadrille_domdec)
target_include_directories(quadrille_dynamics SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
