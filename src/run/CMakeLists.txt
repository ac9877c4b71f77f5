quadrille_layer(run COLD LINKS quadrille_simulation quadrille_minimise quadrille_fileio quadrille_hardware quadrille_plumed
    nlohmann_json::nlohmann_json)
target_compile_definitions(quadrille_run PUBLIC QUADRILLE_VERSION="${PROJECT_VERSION}")
