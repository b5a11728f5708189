if(WIN32)
    return()
endif()

add_executable(mixture_tests mixtures_test.cpp mixture.cpp)
set_target_properties(mixture_tests PROPERTIES UNITY_BUILD ON)
target_link_libraries(mixture_tests PRIVATE test_differential)
clsplit_suite_tests(mixtures mixture_tests pocl)
