quadrille_layer(api EXCEPT exports/ LINKS quadrille_run quadrille_batch)
target_include_directories(quadrille_api PUBLIC include)

# The number after .so changes only if a function of quadrille.h does, which none is to.
file(GLOB functions CONFIGURE_DEPENDS exports/*.cpp)
add_library(quadrille_library SHARED ${functions})
add_library(Quadrille::quadrille ALIAS quadrille_library)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(quadrille_library PROPERTIES
    OUTPUT_NAME quadrille EXPORT_NAME quadrille SOVERSION 1 VERSION 1.${PROJECT_VERSION}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${exports})
target_include_directories(quadrille_library PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# Without the condition, CMake would refuse a C or Fortran program in a project where another folder has C++.
target_compile_features(quadrille_library INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)
target_compile_definitions(quadrille_library PRIVATE QUADRILLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(quadrille_library PRIVATE quadrille_api)
# It is never unloaded, as OpenMP's idle threads and the drivers outlive any call.
target_link_options(quadrille_library PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
