quadrille_layer(gpu_utils SOURCES host_device.cpp totals.cpp LINKS quadrille_core OpenMP::OpenMP_CXX)
