quadrille_layer(alchemy LINKS quadrille_ewald quadrille_listed)
# The vectors of kernels/host_lanes.h never cross a call that is not inlined.
target_compile_options(quadrille_alchemy PRIVATE -Wno-psabi)
