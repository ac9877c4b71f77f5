# Finds CUDA and OpenCL, and sets QUADRILLE_HAS_CUDA and QUADRILLE_HAS_OPENCL.
option(QUADRILLE_CUDA "Build the CUDA back end, if its headers (12 or later) are found" ON)
option(QUADRILLE_OPENCL "Build the OpenCL back end, if its headers and ICD loader are found" ON)

set(QUADRILLE_HAS_CUDA OFF)
if(QUADRILLE_CUDA)
    include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()

set(QUADRILLE_HAS_OPENCL OFF)
if(QUADRILLE_OPENCL)
    find_package(OpenCL 1.2 QUIET)
    if(OpenCL_FOUND)
        set(QUADRILLE_HAS_OPENCL ON)
    endif()
endif()

message(STATUS "GPU back ends: CUDA ${QUADRILLE_HAS_CUDA}, OpenCL ${QUADRILLE_HAS_OPENCL}")
