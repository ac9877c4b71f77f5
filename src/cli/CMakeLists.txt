quadrille_layer(cli COLD EXCEPT allocation.cpp main.cpp
    LINKS quadrille_diagnostics quadrille_run quadrille_systems Boost::program_options nlohmann_json::nlohmann_json)

add_executable(quadrille allocation.cpp main.cpp)
target_link_libraries(quadrille PRIVATE quadrille_cli)
# Beside our operator new, clang-tidy would take every allocation for a throw.
set_target_properties(quadrille PROPERTIES UNITY_BUILD OFF)
