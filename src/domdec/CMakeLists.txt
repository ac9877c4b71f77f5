quadrille_layer(domdec LINKS quadrille_comm)
