# An installed copy finds the libraries that the build found, also where those came from a cluster's modules.
set_target_properties(quadrille quadrille_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
    # A wheel can't hold links, so the library is one file, named as the extension asks for it.
    set_property(TARGET quadrille_library PROPERTY VERSION)
    install(TARGETS quadrille_python quadrille_library LIBRARY DESTINATION quadrille NAMELINK_SKIP)
    # The program lies in the package too, where it can find the libraries that a wheel bundles.
    install(TARGETS quadrille DESTINATION quadrille)
    install(FILES src/python/_quadrille_command.py DESTINATION .)
    install(FILES share/completion.bash
        DESTINATION ${SKBUILD_DATA_DIR}/share/bash-completion/completions RENAME quadrille)
    return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS quadrille)
install(TARGETS quadrille_library EXPORT Quadrille INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY src/api/include/quadrille TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Quadrille)
install(EXPORT Quadrille NAMESPACE Quadrille:: DESTINATION ${package_folder} FILE QuadrilleTargets.cmake)
write_basic_package_version_file(QuadrilleConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/QuadrilleConfig.cmake ${PROJECT_BINARY_DIR}/QuadrilleConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/quadrille.pc.in quadrille.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/quadrille.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES share/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME quadrille)
install(DIRECTORY share/ DESTINATION ${CMAKE_INSTALL_DATADIR}/quadrille USE_SOURCE_PERMISSIONS
    PATTERN completion.bash EXCLUDE PATTERN __pycache__ EXCLUDE)
file(GLOB pages CONFIGURE_DEPENDS *.md)
install(FILES ${pages} LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/quadrille)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/quadrille)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_NAME quadrille)
set(CPACK_PACKAGE_CONTACT "The Quadrille authors")
set(CPACK_PACKAGE_DESCRIPTION "The quadrille program, which runs GROMACS inputs, and its library for C, C++ and Fortran.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gromacs, opencl-icd")
if(QUADRILLE_HAS_MPI)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
endif()
include(CPack)
