quadrille_layer(ewald EXCEPT fft/cufft.cpp fft/vkfft.cpp LINKS quadrille_nbnxm PkgConfig::fftw)
quadrille_group_kernels(ewald kernels/convolution.h kernels/gathering.h kernels/mesh_passes.h kernels/spreading.h)

if(QUADRILLE_HAS_CUDA)
    target_sources(quadrille_ewald PRIVATE fft/cufft.cpp)
    target_compile_definitions(quadrille_ewald PRIVATE QUADRILLE_HAS_CUDA)
endif()

if(QUADRILLE_HAS_OPENCL)
    find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT VkFFT REQUIRED)
    target_sources(quadrille_ewald PRIVATE fft/vkfft.cpp)
    target_include_directories(quadrille_ewald SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
    target_compile_definitions(quadrille_ewald PRIVATE QUADRILLE_HAS_OPENCL)
    target_link_libraries(quadrille_ewald PRIVATE OpenCL::OpenCL)
    # VkFFT only writes kernels as text, and takes minutes to optimise.
    set_source_files_properties(fft/vkfft.cpp PROPERTIES COMPILE_OPTIONS "-O0;-w" SKIP_PRECOMPILE_HEADERS ON)
endif()
