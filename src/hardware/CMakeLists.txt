quadrille_layer(hardware LINKS quadrille_comm hwy::hwy nlohmann_json::nlohmann_json PkgConfig::hwloc)
