quadrille_layer(fileio
    SOURCES
        backup.cpp digest.cpp dump.cpp edr.cpp energy_columns.cpp file_kind.cpp g96.cpp gro.cpp input_file.cpp log.cpp
        npz.cpp output_file.cpp pdb.cpp rerun_reader.cpp structure_file.cpp structure_text.cpp text_reader.cpp
        trajectory_reader.cpp trr.cpp xtc.cpp
        cpt/layout.cpp cpt/reader.cpp cpt/writer.cpp
        tpr.cpp tpr/coupling.cpp tpr/cursor.cpp tpr/interactions.cpp tpr/methods.cpp tpr/modules.cpp
        tpr/parameters.cpp tpr/restraints.cpp tpr/settings.cpp tpr/system.cpp
    LINKS quadrille_core Boost::headers PkgConfig::libzip)
