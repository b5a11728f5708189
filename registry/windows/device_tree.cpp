#include <array>
#include <cwchar>

#include "os/files.hpp"
#include "registry/windows/adapters.hpp"
#include "registry/windows/key.hpp"

namespace clsplit::registry {
namespace {

constexpr const wchar_t* display_class = L"{4d36e968-e325-11ce-bfc1-08002be10318}";
constexpr const wchar_t* software_component_class = L"{5c4c3332-344d-483c-8739-259e934c9cc8}";

std::vector<DEVINST> display_devices(const DeviceTree& tree) {
    constexpr ULONG present_in_class = CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT;
    std::wstring names;
    CONFIGRET result = CR_BUFFER_SMALL;
    while (result == CR_BUFFER_SMALL) {  // a device can arrive between the two calls
        ULONG size = 0;
        if (tree.list_size(&size, display_class, present_in_class) != CR_SUCCESS || size == 0)
            return {};
        names.assign(size, L'\0');
        result = tree.list(display_class, names.data(), size, present_in_class);
    }

    std::vector<DEVINST> devices;
    for (wchar_t* name = names.data(); result == CR_SUCCESS && *name != 0;
         name += std::wcslen(name) + 1) {
        if (DEVINST device = 0; tree.locate(&device, name, 0) == CR_SUCCESS)
            devices.push_back(device);
    }
    return devices;
}

// Until the restart that follows an update, a driver's DLL does not fit its half in the kernel.
bool is_ready(const DeviceTree& tree, DEVINST device) {
    ULONG status = 0;
    ULONG problem = 0;
    return tree.status(&status, &problem, device, 0) == CR_SUCCESS &&
           (status & DN_NEED_RESTART) == 0 &&
           ((status & DN_HAS_PROBLEM) == 0 || problem != CM_PROB_NEED_RESTART);
}

bool is_software_component(const DeviceTree& tree, DEVINST device) {
    std::array<wchar_t, MAX_GUID_STRING_LEN> guid{};
    ULONG size = sizeof guid;
    return tree.property(device, CM_DRP_CLASSGUID, nullptr, guid.data(), &size, 0) == CR_SUCCESS &&
           _wcsicmp(guid.data(), software_component_class) == 0;
}

std::optional<std::string> own_value(const DeviceTree& tree, DEVINST device,
                                     const std::string& name) {
    HKEY key = nullptr;
    const CONFIGRET result = tree.open_key(device, KEY_QUERY_VALUE, 0, RegDisposition_OpenExisting,
                                           &key, CM_REGISTRY_SOFTWARE);
    return result == CR_SUCCESS ? Key(key).text(name) : std::nullopt;
}

std::optional<std::string> components_value(const DeviceTree& tree, DEVINST device,
                                            const std::string& name) {
    DEVINST part = 0;
    for (CONFIGRET more = tree.child(&part, device, 0); more == CR_SUCCESS;
         more = tree.sibling(&part, part, 0)) {
        if (!is_software_component(tree, part) || !is_ready(tree, part)) continue;
        if (auto value = own_value(tree, part, name)) return value;
    }
    return std::nullopt;
}

}  // namespace

DeviceTree DeviceTree::of_this_system() {
    return {CM_Get_Device_ID_List_SizeW,
            CM_Get_Device_ID_ListW,
            CM_Locate_DevNodeW,
            CM_Get_DevNode_Status,
            CM_Get_DevNode_Registry_PropertyW,
            CM_Open_DevNode_Key,
            CM_Get_Child,
            CM_Get_Sibling};
}

std::vector<std::filesystem::path> drivers_of_display_devices(const DeviceTree& tree,
                                                              const std::string& value) {
    std::vector<std::filesystem::path> drivers;
    for (const DEVINST device : display_devices(tree)) {
        if (!is_ready(tree, device)) continue;
        auto library = own_value(tree, device, value);
        if (!library) library = components_value(tree, device, value);
        if (library) drivers.push_back(os::path_from(*library));
    }
    return drivers;
}

}  // namespace clsplit::registry
