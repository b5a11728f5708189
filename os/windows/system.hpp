// What other Windows code needs of the system, without <windows.h> and its macros.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace clsplit::os {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

// System32, which a 32-bit process is given SysWOW64 for.
std::filesystem::path system_folder();

// Where a 64-bit process finds the libraries of 32-bit ones.
std::filesystem::path system_folder_32();

bool is_32_bit_program(const std::filesystem::path& file);

// Whether this process runs as an administrator. Loaders then ignore their variables.
bool is_elevated();

// From now on FreeLibrary leaves the DLL that holds this code where it is.
void stay_loaded();

}  // namespace clsplit::os
