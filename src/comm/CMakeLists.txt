quadrille_layer(comm EXCEPT mpi.cpp without_mpi.cpp LINKS quadrille_gpu_utils)

if(QUADRILLE_HAS_MPI)
    target_sources(quadrille_comm PRIVATE mpi.cpp)
    target_link_libraries(quadrille_comm PRIVATE MPI::MPI_CXX)
else()
    target_sources(quadrille_comm PRIVATE without_mpi.cpp)
endif()
