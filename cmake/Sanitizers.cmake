option(QUADRILLE_SANITIZE "Build with AddressSanitizer and UBSan, and stop at the first report" OFF)

if(QUADRILLE_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -fno-omit-frame-pointer)
    add_link_options(${sanitizers})
    # An index past the end of a span, or of a vector with spare room, is invisible to the sanitizers.
    add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

# The fuzzers are built by clang, and all the tests a second time by g++, which is to be done soon.
if(QUADRILLE_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Beside AddressSanitizer's library, UBSan's shared one ignores log_path.
    add_link_options(-static-libubsan)
    # These slow the compiler by a fifth, and AddressSanitizer reports the accesses that they would foresee.
    add_compile_options(-fno-sanitize=null,object-size,pointer-overflow)
endif()
