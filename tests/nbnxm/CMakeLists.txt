quadrille_test(nbnxm
    SOURCES estimates_test.cpp exact_test.cpp pair_list_test.cpp pair_run.cpp simd_levels_test.cpp sweep_test.cpp
    LINKS quadrille_test_systems quadrille_nbnxm)

add_test(NAME PairKernels.AreCleanUnderOclgrind
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/under_oclgrind.sh $<TARGET_FILE:test_nbnxm> SmallSweep.*)
set_tests_properties(PairKernels.AreCleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77)
