quadrille_layer(systems SOURCES liquid.cpp maze_path.cpp poly_ch2.cpp water.cpp LINKS quadrille_core)
