quadrille_layer(dynamics
    SOURCES
        barostat.cpp constraint_deviation.cpp constraint_groups.cpp frozen_molecules.cpp integrator.cpp kinetics.cpp
        langevin.cpp leap_frog.cpp lincs_network.cpp pinned_waters.cpp random_stream.cpp thermostat.cpp turn_log.cpp
    LINKS quadrille_domdec)
target_include_directories(quadrille_dynamics SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
