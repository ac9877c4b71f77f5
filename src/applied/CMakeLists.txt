quadrille_layer(applied LINKS quadrille_forces)
