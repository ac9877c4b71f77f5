quadrille_layer(listed
    SOURCES bonded.cpp bonded_chains.cpp chain_batches.cpp force_slots.cpp mean_sites.cpp special_chains.cpp
        site_levels.cpp site_velocities.cpp virtual_sites.cpp
    LINKS quadrille_gpu_utils)
