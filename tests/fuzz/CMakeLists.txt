add_library(quadrille_test_readers STATIC old_files.cpp readers.cpp seeds.cpp)
target_link_libraries(quadrille_test_readers PUBLIC quadrille_test_gromacs quadrille_fileio)
target_compile_options(quadrille_test_readers PRIVATE -O1)

# Only clang links these. admin/fuzz builds and runs them.
add_library(quadrille_fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp)
target_link_libraries(quadrille_fuzzer PUBLIC quadrille_test_readers)
foreach(reader IN ITEMS tpr cpt trr xtc dump gro pdb g96 xvg table)
    add_executable(fuzz_${reader} EXCLUDE_FROM_ALL)
    target_link_libraries(fuzz_${reader} PRIVATE quadrille_fuzzer)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
endforeach()
