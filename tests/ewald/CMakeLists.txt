quadrille_rank_program(ewald
    SOURCES ewald_sum.cpp ewald_test.cpp split_test.cpp
    LINKS quadrille_test_systems quadrille_simulation quadrille_fileio)
quadrille_rank_test(ewald 1 Alone.*)
quadrille_rank_test(ewald 1 Pme.*/Cpu)
quadrille_rank_test(ewald 1 Pme.*/OpenCL)
quadrille_rank_test(ewald 1 Pme.*/Cuda)
quadrille_rank_test(ewald 1 Split.*/Cpu)
quadrille_rank_test(ewald 1 Split.*/OpenCL)
quadrille_rank_test(ewald 1 Split.*/Cuda)
quadrille_rank_test(ewald 2 Pme.GivesMadelung*:Pme.TakesTwin*)
quadrille_rank_test(ewald 3 Ranks.*:Pme.*/Cpu:Split.*/Cpu)
quadrille_rank_test(ewald 8 Ranks.*)
quadrille_rank_test(ewald 4 Ranks.* 4)
