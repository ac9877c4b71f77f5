quadrille_layer(cli EXCEPT allocation.cpp main.cpp
    LINKS quadrille_diagnostics quadrille_simulation quadrille_systems quadrille_fileio quadrille_hardware
        Boost::program_options nlohmann_json::nlohmann_json)
target_compile_definitions(quadrille_cli PUBLIC QUADRILLE_VERSION="${PROJECT_VERSION}")

add_executable(quadrille allocation.cpp main.cpp)
target_link_libraries(quadrille PRIVATE quadrille_cli)
# Beside our operator new, clang-tidy would take every allocation for a throw.
set_target_properties(quadrille PROPERTIES UNITY_BUILD OFF)
