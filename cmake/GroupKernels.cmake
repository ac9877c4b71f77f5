# The host can't compile a kernel whose threads work together, and yet its launches are to be checked.
# quadrille_group_kernels(LAYER files...) copies the signature of each GROUP_KERNEL and TEAM_KERNEL in the files to
# the header generated/LAYER_kernels.h, as a GroupKernel (gpu_utils/program.h) of the same name. That happens while
# configuring, so that the lint finds the header without a build.
function(quadrille_group_kernels layer)
    set(kernels "")
    foreach(file IN LISTS ARGN)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
        file(READ ${file} text)
        string(REGEX MATCHALL "\n(GROUP|TEAM)_KERNEL[^\n]*\nvoid [^)]*\\)" signatures "${text}")
        foreach(signature IN LISTS signatures)
            string(REGEX MATCH "\nvoid ([A-Za-z0-9]+)(\\(.*)" unused "${signature}")
            string(APPEND kernels "inline constexpr GroupKernel<void${CMAKE_MATCH_2}> ${CMAKE_MATCH_1}{\"${CMAKE_MATCH_1}\"};\n")
        endforeach()
    endforeach()

    # Every type that starts with a capital is a struct, apart from the dialect's own.
    string(REGEX MATCHALL "[( ][A-Z][a-z][A-Za-z0-9]*" types "${kernels}")
    list(TRANSFORM types REPLACE "[( ]" "")
    list(REMOVE_DUPLICATES types)
    list(REMOVE_ITEM types GroupKernel Int64)
    list(JOIN types ";\nstruct " structs)

    set(folder ${CMAKE_CURRENT_BINARY_DIR}/include)
    file(CONFIGURE OUTPUT ${folder}/generated/${layer}_kernels.h @ONLY CONTENT [[
// Made by cmake/GroupKernels.cmake.
#pragma once
#include "gpu_utils/program.h"
namespace quadrille {
struct @structs@;
@kernels@}
]])
    target_include_directories(quadrille_${layer} SYSTEM PRIVATE ${folder})
endfunction()
