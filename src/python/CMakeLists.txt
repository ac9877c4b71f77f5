find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

pybind11_add_module(quadrille_python NO_EXTRAS module.cpp)
target_include_directories(quadrille_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(quadrille_python PRIVATE Quadrille::quadrille quadrille_options)
# It shares no types or exceptions with other extensions, which may have another libstdc++ than the wheel's.
target_compile_definitions(quadrille_python PRIVATE PYBIND11_STDLIB="_quadrille")
# It only passes arguments on, and takes far longer to optimise than to run.
target_compile_options(quadrille_python PRIVATE -O1)
set_target_properties(quadrille_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN)
