add_library(failing_disk MODULE failing_disk.cpp)
target_link_libraries(failing_disk PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(failing_disk PROPERTIES CXX_VISIBILITY_PRESET default)

quadrille_test(cli
    SOURCES
        bench.cpp mdrun_coupling.cpp mdrun_faults.cpp mdrun_ranks.cpp mdrun_reproducible.cpp mdrun_restarts.cpp
        mdrun_energy_file.cpp mdrun_odd_systems.cpp mdrun_pair_list.cpp mdrun_results.cpp mdrun_scripts.cpp
        mdrun_dhdl.cpp mdrun_times.cpp mdrun_tuning.cpp mdrun_usage.cpp stored_files.cpp
    LINKS quadrille_cli)
add_dependencies(test_cli quadrille failing_disk)
target_compile_definitions(test_cli PRIVATE ${launching} FAILING_DISK="$<TARGET_FILE:failing_disk>")

quadrille_test(folders SOURCES mdrun_folders.cpp mdrun_replicas.cpp)
add_dependencies(test_folders quadrille)
target_compile_definitions(test_folders PRIVATE ${launching})

quadrille_test(minimisers SOURCES mdrun_minimisers.cpp)
add_dependencies(test_minimisers quadrille)
target_compile_definitions(test_minimisers PRIVATE ${launching})

quadrille_test(integrators SOURCES mdrun_integrators.cpp)
add_dependencies(test_integrators quadrille)
target_compile_definitions(test_integrators PRIVATE ${launching})

add_library(no_unshare MODULE no_unshare.cpp)
quadrille_test(plumed SOURCES mdrun_plumed.cpp)
add_dependencies(test_plumed quadrille no_unshare)
target_compile_definitions(test_plumed PRIVATE ${launching} TEST_NO_UNSHARE="$<TARGET_FILE:no_unshare>")

add_library(faulty_libraries MODULE faulty_libraries.cpp)
target_link_libraries(faulty_libraries PRIVATE quadrille_options PkgConfig::fftw ${CMAKE_DL_LIBS})
if(QUADRILLE_HAS_OPENCL)
    target_compile_definitions(faulty_libraries PRIVATE TEST_HAS_OPENCL)
    target_link_libraries(faulty_libraries PRIVATE OpenCL::OpenCL)
endif()
if(QUADRILLE_HAS_MPI)
    target_compile_definitions(faulty_libraries PRIVATE TEST_HAS_MPI)
    target_link_libraries(faulty_libraries PRIVATE MPI::MPI_CXX)
endif()

quadrille_test(acceptance SOURCES acceptance.cpp mdrun_trace.cpp LINKS quadrille_diagnostics quadrille_run)
add_dependencies(test_acceptance quadrille faulty_libraries)
if(QUADRILLE_HAS_CUDA)
    add_library(nvtx_listener MODULE nvtx_listener.cpp)
    target_link_libraries(nvtx_listener PRIVATE quadrille_options)
    target_include_directories(nvtx_listener SYSTEM PRIVATE ${QUADRILLE_CUDA_INCLUDE_DIR})
    add_dependencies(test_acceptance fake_cuda nvtx_listener)
    set(fake_cuda $<TARGET_FILE:fake_cuda>)
    set(nvtx_listener $<TARGET_FILE:nvtx_listener>)
endif()
target_compile_definitions(test_acceptance PRIVATE ${launching}
    TEST_FAULTY_LIBRARIES="$<TARGET_FILE:faulty_libraries>"
    TEST_FAKE_CUDA="${fake_cuda}"
    TEST_NVTX_LISTENER="${nvtx_listener}")

quadrille_test(clusters SOURCES clusters.cpp)
add_dependencies(test_clusters quadrille faulty_libraries)
if(QUADRILLE_HAS_CUDA)
    add_dependencies(test_clusters fake_cuda)
endif()
target_compile_definitions(test_clusters PRIVATE ${launching}
    TEST_FAULTY_LIBRARIES="$<TARGET_FILE:faulty_libraries>"
    TEST_FAKE_CUDA="${fake_cuda}")

quadrille_test(bad_files SOURCES bad_files.cpp LINKS quadrille_simulation quadrille_minimise quadrille_test_readers)
add_dependencies(test_bad_files quadrille)
