# The CUDA back end is built from two headers alone, the driver's cuda.h and NVTX, and loads its libraries at run time.
# This finds them in the toolkit, or else in NVIDIA's wheels for the Python at hand, which pip fetches when it builds us.
# It sets QUADRILLE_CUDA_INCLUDE_DIR, unless that is given, and the folder to look in last at run time.
find_package(CUDAToolkit 12 QUIET)
set(QUADRILLE_TOOLKIT_FOLDER /usr/local/cuda/lib64)
if(CUDAToolkit_FOUND)
    set(cuda_places ${CUDAToolkit_INCLUDE_DIRS})
    set(QUADRILLE_TOOLKIT_FOLDER ${CUDAToolkit_LIBRARY_DIR})
else()
    find_package(Python QUIET COMPONENTS Interpreter)
    execute_process(COMMAND "${Python_EXECUTABLE}" -c "import nvidia.cu13 as m; print(*m.__path__, sep=';', end='')"
        OUTPUT_VARIABLE cuda_places ERROR_QUIET)
    list(TRANSFORM cuda_places APPEND /include)
endif()

# It is not cached, as pip's folder lasts for one build.
find_path(QUADRILLE_CUDA_INCLUDE_DIR cuda.h PATHS ${cuda_places} NO_DEFAULT_PATH NO_CACHE)
if(EXISTS ${QUADRILLE_CUDA_INCLUDE_DIR}/nvtx3/nvToolsExt.h)
    set(QUADRILLE_HAS_CUDA ON)
else()
    set(QUADRILLE_CUDA_INCLUDE_DIR "")
endif()
