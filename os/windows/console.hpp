#pragma once

namespace clsplit::os {

// The code page belongs to the console, which outlives this process, so it is put back at the end.
void show_utf8_on_console();
void restore_console();

}  // namespace clsplit::os
