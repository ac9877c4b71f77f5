quadrille_layer(simulation
    SOURCES first_forces.cpp forces.cpp health.cpp observables.cpp schedule.cpp simulation.cpp
    LINKS quadrille_dynamics quadrille_listed quadrille_nbnxm)
