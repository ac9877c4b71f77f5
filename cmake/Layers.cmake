option(QUADRILLE_WERROR "Treat compiler warnings as errors" OFF)

add_library(quadrille_options INTERFACE)
target_include_directories(quadrille_options INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Nothing reads errno or traps after arithmetic; saying so lets sqrt and rint be single instructions.
target_compile_options(quadrille_options INTERFACE
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math
    $<$<BOOL:${QUADRILLE_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # g++ takes the sources of a unity build for headers.
    target_compile_options(quadrille_options INTERFACE -Wno-subobject-linkage)
endif()

# quadrille_layer(NAME SOURCES files... [LINKS layers-and-libraries...]) makes the target quadrille_NAME.
function(quadrille_layer name)
    cmake_parse_arguments(layer "" "" "SOURCES;LINKS" ${ARGN})
    add_library(quadrille_${name} STATIC ${layer_SOURCES})
    target_link_libraries(quadrille_${name} PUBLIC quadrille_options ${layer_LINKS})
    # The layers also go into the shared library, which exports only its public interface.
    set_target_properties(quadrille_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
endfunction()
