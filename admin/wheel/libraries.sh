# shellcheck shell=bash disable=SC2154
# The libraries that admin/build-wheel compiles from the distribution's sources, to link them statically. As binaries
# they would need a newer glibc or libstdc++ than the wheel may, and bring in OpenSSL, libxml2 and ICU.

# Unpacks a source package into the present folder, with a state of apt's own.
fetch_source() { # PACKAGE
    local state=$work/apt
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state")
    if [ ! -e "$state/srcpkgcache.bin" ]; then
        mkdir -p "$state/lists/partial"
        apt_get update || true
        # shellcheck disable=SC2016 # the dollars are apt's
        apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' \
            "Origin: $(dpkg-vendor --query Vendor)" | sort -u >"$state/sources.list"
        "${apt[@]}" update
    fi
    "${apt[@]}" source --only-source "$1"
}

with_cmake() { # SOURCE PREFIX OPTION...
    cmake -S "$1" -B build -G Ninja --install-prefix "$2" -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_BUILD_TYPE=Release \
        -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF -DCMAKE_POLICY_VERSION_MINIMUM=3.5 "${@:3}"
    cmake --build build --target install
}

as_hwloc() { # SOURCE PREFIX OPTION...
    cd "$1" || return
    ./configure --prefix="$2" --enable-static --disable-shared --disable-dependency-tracking "${@:3}"
    make -j "$jobs" -C hwloc install
    make -C include install
    make install-hwlocpkgconfigDATA
}

as_boost() { # SOURCE PREFIX OPTION...
    cd "$1" || return
    echo "using gcc : : $CXX ;" >user-config.jam
    b2 --user-config=user-config.jam --prefix="$2" -j "$jobs" -d 0 "${@:3}" link=static variant=release install
}

# Installs it in a prefix of its own, with its copyright file, unless that has been done.
library() { # PACKAGE BUILDER OPTION...
    local prefix=$work/libraries/$1 folder=$work/sources/$1
    prefixes+=("$prefix")
    [ ! -e "$prefix/copyright" ] || return 0
    echo "Building $1, with its log in $folder/log" >&2
    rm -rf "$folder" && mkdir -p "$folder"
    (
        cd "$folder" || exit
        fetch_source "$1"
        local source
        source=$(echo "$folder/$1"-*/)
        "$2" "$source" "$prefix" "${@:3}"
        cp "$source/debian/copyright" "$prefix"
    ) >"$folder/log" 2>&1
}

library fmtlib with_cmake -DFMT_{DOC,TEST}=OFF
library highway with_cmake -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
library muparser with_cmake -DENABLE_{OPENMP,SAMPLES}=OFF
library pugixml with_cmake
library libzip with_cmake -DENABLE_{BZIP2,GNUTLS,LZMA,MBEDTLS,OPENSSL,ZSTD}=OFF -DBUILD_{DOC,EXAMPLES,REGRESS,TOOLS}=OFF
library hwloc as_hwloc --disable-{cairo,io,libudev,libxml2,plugins}
# Its source package is named after its version.
boost=$(apt-cache depends libboost-dev | grep -o 'boost[0-9][0-9.]*')
library "$boost" as_boost --with-program_options cxxflags=-fPIC
