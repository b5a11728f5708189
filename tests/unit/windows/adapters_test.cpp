#include "tests/support/catch.hpp"
// After Catch2, which <windows.h>'s macros would disturb.
#include <cstring>

#include "registry/windows/adapters.hpp"
#include "registry/windows/loader.hpp"

namespace clsplit::registry {
namespace {

using Paths = std::vector<std::filesystem::path>;

// Both fakes go by the byte offsets and numbers in Microsoft's headers.
namespace fake_kernel {

struct Adapter {
    DWORD type;
    std::wstring name;
    std::wstring value;
};
const std::vector<Adapter> adapters{
    {REG_SZ, L"OpenCLDriverName", L"C:\\Store\\intel ü.dll"},
    {REG_SZ, L"VulkanDriverName", L"C:\\Store\\basic.json"},
    {REG_MULTI_SZ, L"OpenCLDriverName", std::wstring(L"C:\\Store\\amd.dll\0other.dll\0", 27)},
    {REG_SZ, L"OpenCLDriverNameWow", L"C:\\Store\\nvidia32.dll"}};
std::size_t open_handles = 0;
constexpr auto invalid_parameter = static_cast<LONG>(0xC000000D);

template <class Value>
Value& at(void* start, std::size_t offset) {
    return *reinterpret_cast<Value*>(static_cast<char*>(start) + offset);
}

LONG WINAPI enumerate(void* list) {
    void* out = at<void*>(list, sizeof(void*));
    at<ULONG>(list, 0) = out == nullptr ? 34 : static_cast<ULONG>(adapters.size());
    for (UINT i = 0; out != nullptr && i < adapters.size(); ++i, ++open_handles) {
        at<UINT>(out, 20 * i) = 100 + i;
        at<LUID>(out, 20 * i + 4) = {i, 1};
    }
    return 0;
}

LONG WINAPI query(void* request) {
    const Adapter& adapter = adapters.at(at<UINT>(request, 0) - 100);
    void* data = at<void*>(request, 8);
    const std::size_t bytes = (adapter.value.size() + 1) * 2;
    if (at<UINT>(request, 4) != 48 || at<UINT>(data, 0) != 1 || at<UINT>(data, 4) != 1 ||
        adapter.name != &at<wchar_t>(data, 8) || at<ULONG>(data, 528) != adapter.type ||
        at<UINT>(request, 8 + sizeof(void*)) < 552 + bytes) {
        return invalid_parameter;
    }
    at<UINT>(data, 540) = 0;
    std::memcpy(&at<char>(data, 544), adapter.value.c_str(), bytes);
    return 0;
}

LONG WINAPI close(void* request) {
    open_handles -= at<UINT>(request, 0) - 100 < adapters.size();
    return 0;
}

}  // namespace fake_kernel

namespace fake_tree {

constexpr const wchar_t* display = L"{4D36E968-E325-11CE-BFC1-08002BE10318}";
constexpr const wchar_t* component = L"{5C4C3332-344D-483C-8739-259E934C9CC8}";
constexpr const wchar_t* monitor = L"{4D36E96E-E325-11CE-BFC1-08002BE10318}";
constexpr const wchar_t* scratch_key = L"Software\\clsplit-test";

struct Device {
    const wchar_t* kind;
    std::wstring driver;
    DEVINST child = 0, sibling = 0;
    ULONG status = 0, problem = 0;
};
// A device's name is its number, as one digit.
const std::vector<Device> devices{
    {monitor, L""},
    {display, L"own.dll", 9},
    {display, L"", 5},
    {display, L"stale.dll", 0, 0, DN_NEED_RESTART},
    {display, L"stopped.dll", 0, 0, DN_HAS_PROBLEM, CM_PROB_NEED_RESTART},
    {monitor, L"monitor.dll", 0, 6},
    {component, L"stale-part.dll", 0, 7, DN_NEED_RESTART},
    {component, L"", 0, 8},
    {component, L"part.dll", 0, 9},
    {component, L"later-part.dll"}};
constexpr wchar_t names[] =
    L"1\0"
    L"2\0"
    L"3\0"
    L"4\0";
bool grown = false;

CONFIGRET WINAPI list_size(PULONG size, PCWSTR, ULONG) {
    *size = std::exchange(grown, true) ? ULONG{std::size(names)} : 3;
    return CR_SUCCESS;
}

CONFIGRET WINAPI list(PCWSTR filter, PWCHAR out, ULONG size, ULONG flags) {
    if (_wcsicmp(filter, display) != 0 || flags != 0x300) return CR_INVALID_FLAG;
    if (size < std::size(names)) return CR_BUFFER_SMALL;
    std::ranges::copy(names, out);
    return CR_SUCCESS;
}

CONFIGRET WINAPI locate(PDEVINST device, DEVINSTID_W name, ULONG) {
    *device = *name - L'0';
    return CR_SUCCESS;
}

CONFIGRET WINAPI status(PULONG flags, PULONG problem, DEVINST device, ULONG) {
    *flags = devices[device].status;
    *problem = devices[device].problem;
    return CR_SUCCESS;
}

CONFIGRET WINAPI property(DEVINST device, ULONG which, PULONG, PVOID out, PULONG size, ULONG) {
    if (which != CM_DRP_CLASSGUID || *size < 78) return CR_BUFFER_SMALL;
    std::memcpy(out, devices[device].kind, 78);
    return CR_SUCCESS;
}

CONFIGRET WINAPI open_key(DEVINST device, REGSAM, ULONG, REGDISPOSITION, PHKEY key, ULONG which) {
    const std::wstring& driver = devices[device].driver;
    RegDeleteKeyW(HKEY_CURRENT_USER, scratch_key);
    RegCreateKeyW(HKEY_CURRENT_USER, scratch_key, key);
    if (which == CM_REGISTRY_SOFTWARE && !driver.empty()) {
        const std::wstring value = driver + L'\0';
        RegSetValueExW(*key, L"OpenCLDriverName", 0, device == 1 ? REG_SZ : REG_MULTI_SZ,
                       reinterpret_cast<const BYTE*>(value.c_str()),
                       static_cast<DWORD>(value.size() + 1) * 2);
    }
    return CR_SUCCESS;
}

template <DEVINST Device::*link>
CONFIGRET WINAPI follow(PDEVINST next, DEVINST device, ULONG) {
    *next = devices[device].*link;
    return *next != 0 ? CR_SUCCESS : CR_NO_SUCH_DEVNODE;
}

}  // namespace fake_tree

Paths libraries_of(const std::vector<AdapterDriver>& drivers) {
    Paths paths(drivers.size());
    std::ranges::transform(drivers, paths.begin(), &AdapterDriver::library);
    return paths;
}

}  // namespace

TEST_CASE("adapters name their drivers as strings or as lists, and DXGI orders them") {
    const GraphicsKernel kernel{fake_kernel::enumerate, fake_kernel::query, fake_kernel::close};
    auto drivers = drivers_of_adapters(kernel, "OpenCLDriverName");
    CHECK(libraries_of(drivers) == Paths{L"C:\\Store\\intel ü.dll", L"C:\\Store\\amd.dll"});
    CHECK(fake_kernel::open_handles == 0);

    sort_by_preference(drivers, {0x100000003, 0x100000002});
    CHECK(libraries_of(drivers) == Paths{L"C:\\Store\\amd.dll", L"C:\\Store\\intel ü.dll"});

    CHECK(libraries_of(drivers_of_adapters(kernel, "OpenCLDriverNameWow")) ==
          Paths{L"C:\\Store\\nvidia32.dll"});
    CHECK(drivers_of_adapters({}, "OpenCLDriverName").empty());
}

TEST_CASE("a display device's key comes before its components', and restarts are awaited") {
    using namespace fake_tree;
    const DeviceTree tree{list_size,
                          list,
                          locate,
                          status,
                          property,
                          open_key,
                          follow<&Device::child>,
                          follow<&Device::sibling>};
    CHECK(drivers_of_display_devices(tree, "OpenCLDriverName") == Paths{"own.dll", "part.dll"});
    CHECK(drivers_of_display_devices(tree, "OpenCLDriverNameWow").empty());
    RegDeleteKeyW(HKEY_CURRENT_USER, scratch_key);
}

TEST_CASE("clsplit goes to the front of a loader's list once, and leaves the rest") {
    const std::vector<Build> builds{{View::bits64, "C:\\new\\clsplit.dll"}};
    CHECK(led_by(builds, std::nullopt) == "C:\\new\\clsplit.dll");
    CHECK(led_by(builds, "a.dll;C:/old/CLSPLIT.DLL;;not-clsplit.dll") ==
          "C:\\new\\clsplit.dll;a.dll;not-clsplit.dll");
    CHECK(led_by({}, "clsplit.dll").empty());
}

}  // namespace clsplit::registry
