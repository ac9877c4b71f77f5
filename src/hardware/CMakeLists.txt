quadrille_layer(hardware
    SOURCES
        candidates.cpp cpu.cpp environment.cpp inventory.cpp launcher.cpp notes.cpp policy.cpp probe.cpp
        report.cpp selection.cpp threads.cpp
    LINKS quadrille_comm hwy::hwy nlohmann_json::nlohmann_json PkgConfig::hwloc)
