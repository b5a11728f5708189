#include "os/terminal.hpp"

#include <unistd.h>

#include "os/environment.hpp"

namespace clsplit::os {

bool output_is_terminal() {
    return isatty(STDOUT_FILENO) == 1 && variable("TERM") != "dumb";
}

}  // namespace clsplit::os
