quadrille_layer(dynamics LINKS quadrille_domdec)
target_include_directories(quadrille_dynamics SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
