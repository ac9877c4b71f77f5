quadrille_layer(awh LINKS quadrille_forces)
target_include_directories(quadrille_awh SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
