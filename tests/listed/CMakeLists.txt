quadrille_test(listed SOURCES bonded.cpp nmr_restraints.cpp runs_test.cpp virtual_sites.cpp LINKS quadrille_listed)
add_dependencies(test_listed quadrille)
target_compile_definitions(test_listed PRIVATE ${launching})
# It has names in common with bonded.cpp.
set_source_files_properties(virtual_sites.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
