add_library(quadrille_test_gromacs STATIC gromacs.cpp)
target_include_directories(quadrille_test_gromacs PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(quadrille_test_gromacs PUBLIC quadrille_core)

add_library(quadrille_test_support STATIC on_every_backend.cpp)
target_link_libraries(quadrille_test_support PUBLIC quadrille_test_gromacs quadrille_gpu_utils GTest::gtest_main)
set_source_files_properties(on_every_backend.cpp PROPERTIES
    COMPILE_DEFINITIONS TEST_KERNEL_CACHE="${CMAKE_CURRENT_BINARY_DIR}/kernel_cache")
set_source_files_properties(gromacs.cpp PROPERTIES COMPILE_DEFINITIONS TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")

add_library(quadrille_test_systems STATIC ../nbnxm/random_system.cpp)
target_link_libraries(quadrille_test_systems PUBLIC quadrille_test_gromacs PRIVATE quadrille_test_options)

add_library(quadrille_test_ranks OBJECT on_ranks.cpp)
target_link_libraries(quadrille_test_ranks PUBLIC quadrille_test_support quadrille_comm quadrille_hardware)

if(QUADRILLE_SANITIZE)
    target_sources(quadrille PRIVATE keep_libraries.cpp)
    target_sources(quadrille_test_ranks PRIVATE keep_libraries.cpp)
endif()
