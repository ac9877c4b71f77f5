quadrille_layer(diagnostics COLD LINKS quadrille_simulation quadrille_systems quadrille_fileio quadrille_hardware nlohmann_json::nlohmann_json
        pugixml::pugixml)

# New digests then cost no time to build.
set_source_files_properties(acceptance/known_digests.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
