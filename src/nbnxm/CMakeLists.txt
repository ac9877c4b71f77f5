quadrille_layer(nbnxm LINKS quadrille_forces hwy::hwy)
quadrille_group_kernels(nbnxm kernels/pair_forces.h kernels/prune.h kernels/team_search.h)

# The pair potential is plain arithmetic, which the compiler is to fuse into multiply-adds.
set_source_files_properties(simd/compute_rows.cpp simd/prune_rows.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_source_files_properties(simd/compute_rows.cpp simd/exact_rows.cpp simd/prune_rows.cpp
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

# This check would keep every vector in memory, which is slow both to compile and to run.
if(QUADRILLE_SANITIZE)
    set_property(SOURCE simd/compute_rows.cpp simd/exact_rows.cpp simd/prune_rows.cpp
        APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
endif()
