quadrille_layer(simulation
    SOURCES
        box_watch.cpp first_forces.cpp forces.cpp frozen_overlaps.cpp health.cpp list_planner.cpp minimiser.cpp
        observables.cpp overlaps.cpp post_mortem.cpp schedule.cpp simulation.cpp stale_vote.cpp suspects.cpp
        thermometer.cpp
    LINKS quadrille_dynamics quadrille_ewald quadrille_listed quadrille_nbnxm)
