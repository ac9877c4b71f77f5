quadrille_layer(listed LINKS quadrille_forces)
