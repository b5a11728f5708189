#include "os/exit.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "tests/support/catch.hpp"

TEST_CASE("an exit handler runs once, however many follow it") {
    const pid_t child = fork();
    if (child == 0) {
        static int runs = 0;
        std::atexit([] { _exit(runs); });
        clsplit::os::at_exit([] { ++runs; });
        clsplit::os::at_exit([] {});
        std::exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE(WIFEXITED(status));
    CHECK(WEXITSTATUS(status) == 1);
}
