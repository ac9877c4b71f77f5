# Builds the Python package for a library that is already installed. It then serves any build of the same release, as
# conda's for each MPI.
find_package(Quadrille ${PROJECT_VERSION} EXACT CONFIG REQUIRED)
add_library(quadrille_options INTERFACE)
target_include_directories(quadrille_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
add_subdirectory(src/python)
set_target_properties(quadrille_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS quadrille_python DESTINATION quadrille)
