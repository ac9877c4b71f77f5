quadrille_layer(hardware COLD LINKS quadrille_comm hwy::hwy nlohmann_json::nlohmann_json PkgConfig::hwloc)
