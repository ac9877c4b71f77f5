quadrille_test(hardware SOURCES card_memory_test.cpp host_test.cpp launcher_test.cpp policy_test.cpp LINKS quadrille_hardware)

# fake_driver(NAME) makes a shared library from NAME.cpp.
function(fake_driver name)
    add_library(${name} SHARED ${name}.cpp)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_include_directories(${name} SYSTEM PRIVATE ${QUADRILLE_CUDA_INCLUDE_DIR} ${OpenCL_INCLUDE_DIR})
    target_link_libraries(${name} PRIVATE quadrille_options)
    target_compile_options(${name} PRIVATE -O1)
endfunction()

if(QUADRILLE_HAS_OPENCL)
    fake_driver(fake_opencl)
    fake_driver(empty_opencl_driver)

    quadrille_test(drivers SOURCES opencl_test.cpp LINKS quadrille_hardware fake_opencl)
    add_dependencies(test_drivers quadrille empty_opencl_driver)
    target_compile_definitions(test_drivers PRIVATE
        QUADRILLE_PROGRAM="$<TARGET_FILE:quadrille>"
        FAKE_OPENCL="$<TARGET_FILE:fake_opencl>"
        EMPTY_OPENCL_DRIVER="$<TARGET_FILE:empty_opencl_driver>")
endif()

if(QUADRILLE_HAS_CUDA)
    fake_driver(fake_cuda)
    set_target_properties(fake_cuda PROPERTIES
        OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_cuda)

    add_test(NAME Devices.WorkOnAFakeCudaDriver COMMAND test_gpu_utils --gtest_filter=*/Cuda)
    set_tests_properties(Devices.WorkOnAFakeCudaDriver PROPERTIES
        ENVIRONMENT_MODIFICATION
            "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:fake_cuda>;CUDA_VISIBLE_DEVICES=unset:"
        FAIL_REGULAR_EXPRESSION SKIPPED)

    if(QUADRILLE_HAS_OPENCL)
        target_sources(test_drivers PRIVATE cuda_test.cpp)
        # The faults of the two fake drivers have the same names.
        set_source_files_properties(cuda_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
        target_link_libraries(test_drivers PRIVATE fake_cuda)
        # An RPATH, unlike a RUNPATH, wins over a real driver on LD_LIBRARY_PATH.
        target_link_options(test_drivers PRIVATE -Wl,--disable-new-dtags)
    endif()
endif()
