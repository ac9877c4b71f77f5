quadrille_test(pull SOURCES coordinates_test.cpp expression_test.cpp mdrun_test.cpp steps_test.cpp
    LINKS quadrille_simulation quadrille_systems)
add_dependencies(test_pull quadrille)
target_compile_definitions(test_pull PRIVATE ${launching})
# Its kernels define a macro that the pair kernels also have.
set_source_files_properties(expression_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
