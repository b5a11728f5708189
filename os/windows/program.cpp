#include "os/program.hpp"

#include <cstdio>

#include "os/files.hpp"
#include "os/windows/console.hpp"
#include "os/windows/process.hpp"
// After <windows.h>.
#include <shellapi.h>

namespace clsplit::os {
namespace {

std::vector<std::string> typed_words() {
    int count = 0;
    wchar_t** const split = CommandLineToArgvW(GetCommandLineW(), &count);
    std::vector<std::string> words;
    for (const wchar_t* word : std::span(split, count)) words.push_back(narrow(word));
    LocalFree(split);
    return words;
}

BOOL WINAPI leave_to_the_child(DWORD event) {
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

}  // namespace

std::vector<std::string> begin_command(int, char**) {
    show_utf8_on_console();
    const auto words = typed_words();  // main()'s are in a code page that may lack their letters
    return {words.begin() + 1, words.end()};
}

std::string as_administrator(const std::string& command) {
    return command + "   (in an administrator's terminal)";
}

std::string advice_on_rights() {
    return "run this in a terminal opened with \"Run as administrator\"";
}

std::filesystem::path program_path() {
    return filled_by(
        [](wchar_t* text, DWORD room) { return GetModuleFileNameW(nullptr, text, room); });
}

std::string program_invocation() {
    const auto words = typed_words();
    return words.empty() ? "" : words.front();
}

std::uint32_t process_id() {
    return GetCurrentProcessId();
}

std::string process_name(std::uint32_t id) {
    const Handle process(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
    const std::filesystem::path path = filled_by([&](wchar_t* text, DWORD room) -> DWORD {
        DWORD length = room;
        if (QueryFullProcessImageNameW(process.get(), 0, text, &length)) return length;
        return GetLastError() == ERROR_INSUFFICIENT_BUFFER ? room : 0;
    });
    return text_of(path.filename());
}

std::filesystem::path find_program(const std::string& name) {
    for (const char* ending : {".exe", ".com", ".bat", ".cmd", ""}) {
        const std::filesystem::path found = filled_by([&](wchar_t* text, DWORD room) {
            return SearchPathW(nullptr, wide(name + ending).c_str(), nullptr, room, text, nullptr);
        });
        if (std::error_code ignored; is_regular_file(found, ignored)) return found;
    }
    return {};
}

// There is no fork. What a driver could leave for a child to inherit is variables, and those are
// put back; a driver that crashes ends the command.
std::optional<int> run_apart(const std::function<int()>& body) {
    const auto put_back = [](wchar_t* block) {
        SetEnvironmentStringsW(block);
        FreeEnvironmentStringsW(block);
    };
    const std::unique_ptr<wchar_t, decltype(put_back)> before(GetEnvironmentStringsW());
    return body();
}

// A process cannot be replaced. This one waits, passes the status on, and takes the program along
// if it is killed.
void become(std::span<const std::string> command) {
    std::fflush(nullptr);
    restore_console();
    SetConsoleCtrlHandler(leave_to_the_child, TRUE);
    const Process child(command);
    const DWORD status = child.wait(INFINITE).value_or(1);
    child.set_free();  // a launcher leaves its program running
    ExitProcess(status);
}

}  // namespace clsplit::os
