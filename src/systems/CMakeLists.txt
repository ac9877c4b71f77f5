quadrille_layer(systems LINKS quadrille_core)
