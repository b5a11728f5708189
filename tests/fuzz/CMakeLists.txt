add_library(fuzz_targets STATIC targets.cpp)
target_link_libraries(fuzz_targets PUBLIC clsplit_partition clsplit_registry)
target_compile_definitions(fuzz_targets PRIVATE CLSPLIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(fuzz_tests mutations.cpp)
target_link_libraries(fuzz_tests PRIVATE fuzz_targets)
add_test(NAME fuzz COMMAND fuzz_tests)

# As scripts/fuzz configures it.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(fuzz_guided guided.cpp)
    target_link_libraries(fuzz_guided PRIVATE fuzz_targets)
    target_link_options(fuzz_guided PRIVATE -fsanitize=fuzzer)
endif()
