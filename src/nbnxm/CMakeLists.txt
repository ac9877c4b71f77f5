quadrille_layer(nbnxm
    SOURCES
        cluster_grid.cpp density.cpp gpu_kernels.cpp nonbonded.cpp pair_model.cpp pair_search.cpp
        dispersion_correction.cpp reference/all_pairs.cpp
    LINKS quadrille_gpu_utils)
