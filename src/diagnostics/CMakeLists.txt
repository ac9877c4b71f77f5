quadrille_layer(diagnostics COLD LINKS quadrille_simulation quadrille_systems quadrille_fileio quadrille_hardware nlohmann_json::nlohmann_json
        pugixml::pugixml)
