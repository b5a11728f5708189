if(WIN32)
    return()
endif()

add_executable(mask_probe_tests probe_test.cpp)
target_link_libraries(mask_probe_tests PRIVATE test_main test_support clsplit_partition)
add_test(NAME masks COMMAND mask_probe_tests)
