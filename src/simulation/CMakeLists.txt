quadrille_layer(simulation
    SOURCES
        box_watch.cpp first_forces.cpp forces.cpp health.cpp minimiser.cpp observables.cpp overlaps.cpp
        schedule.cpp simulation.cpp
    LINKS quadrille_dynamics quadrille_ewald quadrille_listed quadrille_nbnxm)
