find_package(Catch2 REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC clsplit_base Catch2::Catch2)

# Code that needs no driver.
clsplit_sources(unit_sources ${CMAKE_CURRENT_SOURCE_DIR}/unit)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE test_main clsplit_partition clsplit_registry)
target_compile_definitions(unit_tests PRIVATE CLSPLIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND unit_tests)

# Every other suite is a folder with its own list.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
