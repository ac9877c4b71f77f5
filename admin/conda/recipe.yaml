# For rattler-build, which admin/build-conda runs. libquadrille has the program and the library, and is built for each
# MPI. quadrille is the Python package, which works with either.
context:
  version: 0.2.0

recipe:
  name: quadrille
  version: ${{ version }}

source:
  - path: ../..
  # Random123 and VkFFT, which conda-forge lacks, with their licences.
  - path: ${{ env.get("QUADRILLE_HEADERS") }}
    target_directory: headers
    use_gitignore: false

about:
  summary: Nonbonded forces for molecular dynamics, on CPUs and GPUs, and a drop-in gmx mdrun

outputs:
  - package:
      name: libquadrille
    build:
      string: mpi_${{ mpi }}_h${{ hash }}_0
      script:
        - >-
          cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX -DQUADRILLE_TESTS=OFF
          -DCMAKE_REQUIRE_FIND_PACKAGE_MPI=ON -DCMAKE_REQUIRE_FIND_PACKAGE_OpenCL=ON
          -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DQUADRILLE_CUDA_INCLUDE_DIR=$(echo $PREFIX/targets/*/include)
          -DRANDOM123_INCLUDE_DIR=$SRC_DIR/headers -DVKFFT_INCLUDE_DIR=$SRC_DIR/headers
        - cmake --build build --parallel $CPU_COUNT
        - cmake --install build --strip
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - cmake
        - ninja
        - pkg-config
      host:
        - ${{ mpi }}
        - cuda-cudart-dev_${{ target_platform }} 13.0.*
        - cuda-nvtx-dev 13.0.*
        - fftw * nompi*
        - fmt
        - libboost-devel
        - libgomp
        - libhwloc
        - libhwy
        - libxml2-devel
        - libzip
        - muparser
        - nlohmann_json
        - ocl-icd
        - opencl-headers
        - pugixml
        - zlib
      run:
        - ${{ mpi }}
        - ocl-icd-system
      # Only CUDA's headers are used. NVRTC and cuFFT, of CUDA 12 or 13, are loaded if the user has installed them.
      ignore_run_exports:
        from_package:
          - cuda-cudart-dev_${{ target_platform }}
          - cuda-nvtx-dev
          - libxml2-devel
          - zlib
    tests:
      - files:
          source:
            - tests/data/releases/0.1.0/md.tpr
            - tests/support/mpirun.sh
        script:
          - test "$(quadrille -version | cut -d ' ' -f 2)" = ${{ version }}
          - test "$(quadrille devices | grep -c 'This build has no')" = 0
          - bash tests/support/mpirun.sh mpiexec 2 quadrille mdrun -s tests/data/releases/0.1.0/md.tpr -nb cpu
          - grep '2 ranks in a grid' md.log
    about:
      # FFTW, which is under the GPL, is a package of its own.
      license: MIT AND BSD-3-Clause AND Apache-2.0
      license_file:
        - LICENSE
        - headers/licences/

  - package:
      name: quadrille
    build:
      script:
        # The command is libquadrille's.
        - sed -i '/^scripts = /d' pyproject.toml
        - $PYTHON -m pip install --no-deps --no-build-isolation -Ccmake.define.QUADRILLE_EXTENSION_ONLY=ON .
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - cmake
        - ninja
      host:
        - dlpack
        - libquadrille ${{ version }}.*
        - pip
        - pybind11
        - python
        - scikit-build-core
      run:
        - libquadrille ==${{ version }}
        - numpy >=1.24
        - python
    tests:
      - python:
          imports:
            - quadrille
      - files:
          recipe:
            - two_ranks.py
          source:
            - tests/support/mpirun.sh
        script: bash tests/support/mpirun.sh mpiexec 2 python two_ranks.py
        requirements:
          run: [mpi4py, openmpi]
      - files:
          recipe:
            - two_ranks.py
          source:
            - tests/support/mpirun.sh
        script: bash tests/support/mpirun.sh mpiexec 2 python two_ranks.py
        requirements:
          run: [mpi4py, mpich]
    about:
      license: MIT
      license_file: LICENSE
