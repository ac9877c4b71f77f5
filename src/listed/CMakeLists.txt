quadrille_layer(listed LINKS Boost::headers quadrille_forces)
