# shellcheck shell=bash disable=SC2034
# What the scripts share: the lists of packages, and how to install them and build.
# All that it prints goes to standard error, so that a program's own output can be piped.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# Their names are the same on Debian 12 and Ubuntu 24.04.
build_packages=(g++ cmake ninja-build pkgconf libboost-program-options-dev libfftw3-dev libfmt-dev libhwloc-dev
    libhwy-dev librandom123-dev libvkfft-dev libzip-dev nlohmann-json3-dev ocl-icd-opencl-dev libopenmpi-dev openmpi-bin
    libmuparser-dev libpugixml-dev ccache)
python_packages=(python3-dev python3-venv libdlpack-dev)
test_packages=(libgtest-dev libgmock-dev gromacs pocl-opencl-icd oclgrind locales python3 python3-numpy
    "${python_packages[@]}" dpkg-dev file gfortran strace)
lint_packages=(clang-format-14 clang-tidy libclang-dev llvm-dev libomp-dev shellcheck "${python_packages[@]}" pybind11-dev)

apt_get() { # ARGUMENT...
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y "$@")
    if [ "$(id -u)" -ne 0 ]; then
        command -v sudo >/dev/null || return 1
        command=(sudo "${command[@]}")
    fi
    "${command[@]}" >&2
}

install_missing() { # PACKAGE...
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here. This needs your system's equivalents of: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '<${db:Status-Status}>' "$package" 2>/dev/null) == *'<installed>'* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Missing packages: ${missing[*]}" >&2
    # An unrelated repository that is down fails the update, but need not fail the installation.
    apt_get update || true
    if ! apt_get install --no-install-recommends "${missing[@]}"; then
        echo "They could not be installed. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
}

require_micromamba() {
    command -v micromamba >/dev/null && return
    echo "This needs micromamba on PATH: see https://mamba.readthedocs.io." >&2
    exit 1
}

# Makes it from conda-forge, unless it is there.
conda_environment() { # PREFIX PACKAGE-OR-OPTION...
    [ -d "$1/conda-meta" ] ||
        micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}

# conda-forge lacks Random123 and VkFFT, which are only headers. The system's are linked into a folder of their own, so
# that the compiler sees none of the system's other libraries.
link_system_headers() { # FOLDER
    install_missing librandom123-dev libvkfft-dev
    mkdir -p "$1"
    ln -sfn -t "$1" /usr/include/Random123 /usr/include/vkFFT*
}

# Debian has no PLUMED, so the tests get conda-forge's, unless PLUMED_KERNEL names another. Without one they are skipped.
install_plumed() {
    [ -z "${PLUMED_KERNEL:-}" ] || return 0
    local prefix=$root/build/plumed
    local kernel=$prefix/lib/libplumedKernel.so
    if [ ! -e "$kernel" ]; then
        if ! command -v micromamba >/dev/null; then
            echo "The tests of PLUMED need PLUMED_KERNEL, or micromamba on PATH: see https://mamba.readthedocs.io." >&2
            return
        fi
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
            'plumed=2.10.*=mpi_openmpi*' >&2
    fi
    export PLUMED_KERNEL=$kernel
}

# The wheel takes the program's objects from ccache, which in this mode costs a first build nothing. The other two
# let it match across build folders, and with precompiled headers.
export CCACHE_DEPEND=1 CCACHE_BASEDIR=$root/build CCACHE_SLOPPINESS=pch_defines,time_macros

configure() { # FOLDER [CMAKE-OPTION...]
    # Unlike options, the variables leave alone a folder that was configured otherwise.
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true) \
        cmake -S "$root" -B "$@" >/dev/null
}

build() { # TARGET [CMAKE-OPTION...]
    configure "$root/build" "${@:2}"
    cmake --build "$root/build" --parallel "$(nproc)" --target "$1" >&2
}

failed=()
stage_times=()

# Runs a command, and notes its time and whether it failed.
stage() { # NAME COMMAND...
    local start=$SECONDS outcome=passed
    "${@:2}" || { outcome=FAILED && failed+=("$1"); }
    stage_times+=("$(printf '%6d s  %s  %s' $((SECONDS - start)) $outcome "$1")")
    echo "${stage_times[-1]}" >&2
}

# Fails if any stage has.
report_stages() {
    printf '%s\n' '' "${stage_times[@]}" "$(printf '%6d s  in all' $SECONDS)" >&2
    [ ${#failed[@]} -eq 0 ]
}
