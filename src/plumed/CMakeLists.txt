quadrille_layer(plumed COLD LINKS quadrille_fileio ${CMAKE_DL_LIBS})
