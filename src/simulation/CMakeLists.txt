quadrille_layer(simulation COLD LINKS quadrille_context)
