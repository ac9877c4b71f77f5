set(source_root ${PROJECT_SOURCE_DIR}/src)
file(GLOB kernel_files CONFIGURE_DEPENDS RELATIVE ${source_root}
    ${source_root}/*/kernels/*.h ${source_root}/nbnxm/cuda/*.h ${source_root}/nbnxm/opencl/*.h)
list(TRANSFORM kernel_files PREPEND ${source_root}/ OUTPUT_VARIABLE kernel_paths)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.cpp)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DROOT=${source_root} "-DFILES=${kernel_files}" -DOUTPUT=${embedded} -P ${embedder}
    DEPENDS ${kernel_paths} ${embedder}
    COMMENT "Embedding the kernel sources"
    VERBATIM)
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

quadrille_layer(gpu_utils EXCEPT cuda/ opencl/ LINKS quadrille_core ${CMAKE_DL_LIBS})
target_sources(quadrille_gpu_utils PRIVATE ${embedded})

if(QUADRILLE_HAS_CUDA)
    # Only the headers are used here: the libraries are loaded at run time.
    target_sources(quadrille_gpu_utils PRIVATE
        cuda/caller.cpp cuda/device.cpp cuda/driver.cpp cuda/folders.cpp cuda/nvrtc.cpp cuda/sharing.cpp cuda/stream.cpp)
    target_include_directories(quadrille_gpu_utils SYSTEM PRIVATE ${QUADRILLE_CUDA_INCLUDE_DIR})
    set_source_files_properties(timeline.cpp PROPERTIES COMPILE_DEFINITIONS QUADRILLE_HAS_CUDA)
    set_source_files_properties(cuda/folders.cpp PROPERTIES
        COMPILE_DEFINITIONS QUADRILLE_TOOLKIT_FOLDER="${QUADRILLE_TOOLKIT_FOLDER}")
else()
    target_sources(quadrille_gpu_utils PRIVATE cuda/absent.cpp)
endif()

if(QUADRILLE_HAS_OPENCL)
    target_sources(quadrille_gpu_utils PRIVATE
        opencl/api.cpp opencl/compiler.cpp opencl/device.cpp opencl/search.cpp)
    target_link_libraries(quadrille_gpu_utils PRIVATE OpenCL::OpenCL)
else()
    target_sources(quadrille_gpu_utils PRIVATE opencl/absent.cpp)
endif()

quadrille_group_kernels(gpu_utils kernels/ledger.h)
