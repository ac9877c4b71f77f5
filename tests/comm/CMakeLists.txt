quadrille_rank_program(comm SOURCES comm_test.cpp)
quadrille_rank_test(comm 1 *)
quadrille_rank_test(comm 3 *)
