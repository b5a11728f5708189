#include "os/windows/console.hpp"

#include <cstdio>
#include <cstdlib>

#include "os/terminal.hpp"
#include "os/windows/win32.hpp"

namespace clsplit::os {
namespace {

UINT page_before = 0;

BOOL WINAPI restore_when_interrupted(DWORD) {
    SetConsoleOutputCP(page_before);
    return FALSE;
}

}  // namespace

void show_utf8_on_console() {
    page_before = GetConsoleOutputCP();
    if (page_before == 0 || !SetConsoleOutputCP(CP_UTF8)) return;
    std::atexit(restore_console);
    SetConsoleCtrlHandler(restore_when_interrupted, TRUE);
}

void restore_console() {
    std::fflush(stdout);
    if (page_before != 0) SetConsoleOutputCP(page_before);
}

bool output_is_terminal() {
    const HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
    DWORD mode = 0;
    return GetConsoleMode(output, &mode) &&
           SetConsoleMode(output, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

}  // namespace clsplit::os
