quadrille_layer(fileio LINKS quadrille_core Boost::headers PkgConfig::libzip)
