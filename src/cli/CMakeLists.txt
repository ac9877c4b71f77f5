quadrille_layer(cli
    SOURCES
        bench.cpp bench_result.cpp blow_up_file.cpp checkpoint_flags.cpp continued_terms.cpp device_flags.cpp
        devices.cpp file_names.cpp gromacs_flags.cpp lincs_warning.cpp mdrun.cpp mdrun_agreement.cpp mdrun_flags.cpp
        mdrun_host.cpp minimise.cpp options.cpp output_plan.cpp progress.cpp rank_agreement.cpp rank_flags.cpp
        rank_report.cpp run_outputs.cpp run_record.cpp run_summary.cpp run_watch.cpp timing.cpp useful_pairs.cpp
        compare.cpp dump.cpp verify.cpp
        acceptance.cpp acceptance_flags.cpp watchdog.cpp
    LINKS
        quadrille_diagnostics quadrille_simulation quadrille_systems quadrille_fileio quadrille_hardware
        Boost::program_options nlohmann_json::nlohmann_json)
target_compile_definitions(quadrille_cli PUBLIC QUADRILLE_VERSION="${PROJECT_VERSION}")

add_executable(quadrille allocation.cpp main.cpp)
target_link_libraries(quadrille PRIVATE quadrille_cli)
# Beside our operator new, clang-tidy would take every allocation for a throw.
set_target_properties(quadrille PROPERTIES UNITY_BUILD OFF)
