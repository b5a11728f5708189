if(WIN32)
    return()
endif()

add_executable(layer_client client.cpp)
target_link_libraries(layer_client PRIVATE test_support)

add_executable(layer_tests layer_test.cpp)
target_link_libraries(layer_tests PRIVATE test_main test_support)
add_dependencies(layer_tests layer_client clsplit_icd)
add_test(NAME layer COMMAND layer_tests)
