quadrille_layer(domdec
    SOURCES
        atom_copies.cpp atom_links.cpp domain.cpp domain_grid.cpp guest_plan.cpp local_topology.cpp pair_halo.cpp
    LINKS quadrille_comm quadrille_nbnxm)
