quadrille_layer(dynamics LINKS quadrille_forces)
quadrille_group_kernels(dynamics kernels/lincs_pieces.h)
target_include_directories(quadrille_dynamics SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
