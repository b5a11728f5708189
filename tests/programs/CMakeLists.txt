if(WIN32)
    return()
endif()

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE test_support)
add_dependencies(demo clsplit_cli)

# Only the runs that take seconds. docs/testing.md has the commands for the others.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    return()
endif()

function(program_test name script)
    add_test(NAME programs.${name}
             COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script}
                     --clsplit $<TARGET_FILE:clsplit_cli> ${ARGN})
    set_tests_properties(programs.${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

program_test(piglit piglit.py api "--flags=--burst off" "--flags=--time 50% --burst 1ms")
program_test(ffmpeg applications.py ffmpeg "--flags=--compute-units 50% --time 80%")
