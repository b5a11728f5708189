#pragma once

namespace clsplit::os {

// Whether stdout is a terminal that obeys ANSI escape sequences.
bool output_is_terminal();

}  // namespace clsplit::os
