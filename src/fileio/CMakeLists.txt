quadrille_layer(fileio COLD LINKS quadrille_core Boost::headers PkgConfig::libzip)
