# A cross-build can borrow the host's Catch2 only in version 2, and has scenarios that need none.
if(NOT WIN32)
    find_library(OPENCL_LOADER NAMES OpenCL libOpenCL.so.1 REQUIRED)
endif()
if(CMAKE_CROSSCOMPILING AND NOT EXISTS ${OPENCL_HEADERS}/catch2/catch.hpp)
    add_subdirectory(windows)
    return()
endif()

find_package(Catch2 REQUIRED)

# Optimising tests costs more time than it saves. The benchmarks come first, and keep their flags.
add_subdirectory(bench)
if(CMAKE_BUILD_TYPE MATCHES "Rel")
    add_compile_options(-O0)
endif()

# Catch2 itself, and with a main() that only runs the test cases.
add_library(test_catch STATIC support/session.cpp)
target_link_libraries(test_catch PUBLIC clsplit_base Catch2::Catch2)
add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC test_catch)

if(NOT WIN32)
    # OpenCL through the real loader, child processes, and private sets of drivers. No Catch2.
    add_library(test_support STATIC
                support/cl.cpp support/drivers.cpp support/process.cpp support/sandbox.cpp)
    target_link_libraries(test_support PUBLIC clsplit_os ${OPENCL_LOADER})
    add_dependencies(test_support clsplit_icd clsplit_cli)
    # A driver may bring a newer C++ runtime of its own, which cannot load beside the system's.
    target_link_options(test_support PUBLIC -static-libstdc++)

    # For a program whose main() calls run_suite().
    add_library(test_suite STATIC support/suite.cpp)
    target_link_libraries(test_suite PUBLIC test_support test_catch)
endif()

# Adds the test NAME.DRIVER for each driver given, to run TARGET's suite on it.
function(clsplit_suite_tests name target)
    foreach(driver ${ARGN})
        add_test(NAME ${name}.${driver} COMMAND ${target})
        set_tests_properties(${name}.${driver} PROPERTIES SKIP_RETURN_CODE 77
                             ENVIRONMENT CLSPLIT_TEST_DRIVER=${driver})
    endforeach()
endfunction()

# Code that needs no driver.
clsplit_sources(unit_sources ${CMAKE_CURRENT_SOURCE_DIR}/unit)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE test_main clsplit_partition clsplit_registry)
target_compile_definitions(unit_tests PRIVATE CLSPLIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND unit_tests)

# Every other suite is a folder with its own list.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER suites EXCLUDE REGEX "/bench/CMakeLists.txt$")
foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
