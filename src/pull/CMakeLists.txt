quadrille_layer(pull LINKS quadrille_forces PkgConfig::muparser)
