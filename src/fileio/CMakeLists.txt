quadrille_layer(fileio
    SOURCES
        backup.cpp edr.cpp gro.cpp log.cpp output_file.cpp trr.cpp xtc.cpp
        tpr.cpp tpr/cursor.cpp tpr/interactions.cpp tpr/methods.cpp tpr/modules.cpp tpr/settings.cpp tpr/system.cpp
    LINKS quadrille_core)
