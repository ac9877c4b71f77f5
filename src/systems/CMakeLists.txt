quadrille_layer(systems COLD LINKS quadrille_core)
