quadrille_rank_program(domdec
    SOURCES grid_test.cpp patterns_test.cpp ranks_test.cpp
    LINKS quadrille_test_systems quadrille_simulation quadrille_systems quadrille_fileio)
quadrille_rank_test(domdec 1 Grid.*:Patterns.*:Placement.*)
quadrille_rank_test(domdec 2 Ranks.*)
quadrille_rank_test(domdec 3 RankMemory.*)
quadrille_rank_test(domdec 8 Ranks.MeetEachPair*/OpenCL)
quadrille_rank_test(domdec 8 Ranks.MeetEachPair*/Cuda)
quadrille_rank_test(domdec 7 Ranks.*/Cpu)
quadrille_rank_test(domdec 8 Ranks.*/Cpu)
quadrille_rank_test(domdec 4 Ranks.*/Cpu 4)
quadrille_rank_test(domdec 3 Ranks.*/Cpu 2)
quadrille_rank_test(domdec 8 LongRuns.*)
