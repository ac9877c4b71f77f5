quadrille_test(simulation SOURCES bad_driver_test.cpp coupling_test.cpp evaluator_test.cpp seams_test.cpp
    simulation_test.cpp
    LINKS quadrille_fileio quadrille_minimise quadrille_simulation quadrille_systems)
target_include_directories(test_simulation SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})

quadrille_rank_program(hard_runs
    SOURCES hard_runs_test.cpp
    LINKS quadrille_test_systems quadrille_minimise quadrille_simulation quadrille_systems)
foreach(backend Cpu OpenCL Cuda)
    quadrille_rank_test(hard_runs 1 */${backend})
    quadrille_rank_test(hard_runs 2 */${backend})
endforeach()
quadrille_rank_test(hard_runs 6 */Cpu)
quadrille_rank_test(hard_runs 3 */Cpu 3)

quadrille_rank_program(violent_runs
    SOURCES violent_runs_test.cpp
    LINKS quadrille_test_systems quadrille_simulation quadrille_systems)
foreach(backend Cpu OpenCL Cuda)
    quadrille_rank_test(violent_runs 1 */${backend})
endforeach()
quadrille_rank_test(violent_runs 2 */Cpu)
quadrille_rank_test(violent_runs 2 */Cpu 2)
quadrille_rank_test(violent_runs 2 */Cuda)
quadrille_rank_test(violent_runs 2 *.Notice*/OpenCL)
