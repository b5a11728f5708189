// protect_key KEY SDDL: sets the rights on a key under HKEY_LOCAL_MACHINE. Everyone is an
// administrator under Wine, so this is the way to be refused.
#include <windows.h>
// After <windows.h>.
#include <sddl.h>

int main(int argc, char** argv) {
    HKEY key = nullptr;
    void* rights = nullptr;
    return argc != 3 ||
           RegCreateKeyExA(HKEY_LOCAL_MACHINE, argv[1], 0, nullptr, 0, WRITE_DAC, nullptr, &key,
                           nullptr) != 0 ||
           !ConvertStringSecurityDescriptorToSecurityDescriptorA(argv[2], SDDL_REVISION_1, &rights,
                                                                 nullptr) ||
           RegSetKeySecurity(key, DACL_SECURITY_INFORMATION, rights) != 0;
}
