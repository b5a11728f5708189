// The drivers that graphics adapters name. Each source takes the system's functions as a parameter,
// so that tests can stand in for hardware.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "os/windows/win32.hpp"
// After <windows.h>.
#include <cfgmgr32.h>

namespace clsplit::registry {

using AdapterId = std::uint64_t;  // a LUID

struct AdapterDriver {
    std::filesystem::path library;
    AdapterId adapter = 0;
};

// D3DKMTEnumAdapters2, D3DKMTQueryAdapterInfo and D3DKMTCloseAdapter.
struct GraphicsKernel {
    using Call = LONG WINAPI(void*);
    static GraphicsKernel of_this_system();

    Call* enumerate = nullptr;
    Call* query = nullptr;
    Call* close = nullptr;
};

// `value` is the name under which an adapter keeps its driver's path.
std::vector<AdapterDriver> drivers_of_adapters(const GraphicsKernel& kernel,
                                               const std::string& value);

// The adapters as DXGI ranks them for this program.
std::vector<AdapterId> preferred_adapters();

// Drivers of preferred adapters first, in that order; the others keep theirs.
void sort_by_preference(std::vector<AdapterDriver>& drivers, const std::vector<AdapterId>& order);

// The configuration manager, which knows devices that the graphics kernel does not list.
struct DeviceTree {
    static DeviceTree of_this_system();

    decltype(&CM_Get_Device_ID_List_SizeW) list_size = nullptr;
    decltype(&CM_Get_Device_ID_ListW) list = nullptr;
    decltype(&CM_Locate_DevNodeW) locate = nullptr;
    decltype(&CM_Get_DevNode_Status) status = nullptr;
    decltype(&CM_Get_DevNode_Registry_PropertyW) property = nullptr;
    decltype(&CM_Open_DevNode_Key) open_key = nullptr;
    decltype(&CM_Get_Child) child = nullptr;
    decltype(&CM_Get_Sibling) sibling = nullptr;
};

// From each display device's software key, or else from one of its software components'.
std::vector<std::filesystem::path> drivers_of_display_devices(const DeviceTree& tree,
                                                              const std::string& value);

}  // namespace clsplit::registry
