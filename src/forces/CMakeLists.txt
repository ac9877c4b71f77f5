quadrille_layer(forces COLD LINKS quadrille_domdec)
