quadrille_test(gpu_utils SOURCES compile_test.cpp device_test.cpp)
