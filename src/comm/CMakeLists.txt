# Before glibc 2.34, shared memory is in librt.
quadrille_layer(comm EXCEPT mpi.cpp without_mpi.cpp LINKS quadrille_gpu_utils $<$<PLATFORM_ID:Linux>:rt>)

if(QUADRILLE_HAS_MPI)
    target_sources(quadrille_comm PRIVATE mpi.cpp)
    target_link_libraries(quadrille_comm PRIVATE MPI::MPI_CXX)
else()
    target_sources(quadrille_comm PRIVATE without_mpi.cpp)
endif()
