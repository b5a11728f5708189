#include <algorithm>
#include <array>
#include <cstddef>

#include "os/library.hpp"
#include "registry/windows/adapters.hpp"
// After <windows.h>.
#include <dxgi.h>

namespace clsplit::registry {
namespace {

// The layouts of d3dkmthk.h and d3dukmdt.h, which come only with the driver kit.
namespace kmt {

struct Adapter {  // D3DKMT_ADAPTERINFO
    UINT handle;
    LUID id;
    ULONG sources;
    BOOL prefers_present_regions;
};

struct AdapterList {  // D3DKMT_ENUMADAPTERS2
    ULONG count;
    Adapter* adapters;
};

struct RegistryQuery {  // D3DDDI_QUERYREGISTRY_INFO, and room for its answer
    UINT key = 1;       // the adapter's
    UINT flags = 1;     // translate the path, which differs in a virtual machine
    std::array<wchar_t, MAX_PATH> name{};
    ULONG type = REG_SZ;
    ULONG physical_adapter = 0;
    ULONG answer_size = 0;
    UINT status = 2;  // 0 for success
    alignas(8) std::array<wchar_t, 2048> answer{};
};
static_assert(offsetof(RegistryQuery, answer) == 544);

struct Query {  // D3DKMT_QUERYADAPTERINFO
    UINT adapter;
    UINT kind = 48;  // KMTQAITYPE_QUERYREGISTRY
    RegistryQuery* data;
    UINT size = sizeof(RegistryQuery);
};

}  // namespace kmt

AdapterId id_of(LUID luid) {
    return AdapterId{static_cast<DWORD>(luid.HighPart)} << 32 | luid.LowPart;
}

std::wstring adapter_value(const GraphicsKernel& kernel, UINT adapter, const std::string& name) {
    for (const ULONG type : {REG_SZ, REG_MULTI_SZ}) {  // vendors differ
        kmt::RegistryQuery data{.type = type};
        os::wide(name).copy(data.name.data(), data.name.size() - 1);
        kmt::Query query{.adapter = adapter, .data = &data};
        if (kernel.query(&query) >= 0 && data.status == 0) return data.answer.data();
    }
    return {};
}

}  // namespace

GraphicsKernel GraphicsKernel::of_this_system() {
    const os::Library gdi(os::system_folder() / "gdi32.dll");
    return {gdi.find<Call>("D3DKMTEnumAdapters2"), gdi.find<Call>("D3DKMTQueryAdapterInfo"),
            gdi.find<Call>("D3DKMTCloseAdapter")};
}

std::vector<AdapterDriver> drivers_of_adapters(const GraphicsKernel& kernel,
                                               const std::string& value) {
    kmt::AdapterList list{};
    if (!kernel.enumerate || !kernel.query || kernel.enumerate(&list) < 0 || list.count == 0)
        return {};
    // The first count is only an upper bound.
    std::vector<kmt::Adapter> adapters(list.count);
    list.adapters = adapters.data();
    if (kernel.enumerate(&list) < 0) return {};
    adapters.resize(list.count);

    std::vector<AdapterDriver> drivers;
    for (kmt::Adapter& adapter : adapters) {
        const std::wstring library = adapter_value(kernel, adapter.handle, value);
        if (!library.empty()) drivers.push_back({library, id_of(adapter.id)});
        kernel.close(&adapter.handle);
    }
    return drivers;
}

std::vector<AdapterId> preferred_adapters() try {
    const os::Library dxgi(os::system_folder() / "dxgi.dll");
    auto* const create = dxgi.find<decltype(CreateDXGIFactory)>("CreateDXGIFactory");
    IDXGIFactory* factory = nullptr;
    if (create == nullptr || FAILED(create(IID_PPV_ARGS(&factory)))) return {};

    std::vector<AdapterId> order;
    IDXGIAdapter* adapter = nullptr;
    for (UINT index = 0; SUCCEEDED(factory->EnumAdapters(index, &adapter)); ++index) {
        DXGI_ADAPTER_DESC facts{};
        if (SUCCEEDED(adapter->GetDesc(&facts))) order.push_back(id_of(facts.AdapterLuid));
        adapter->Release();
    }
    factory->Release();
    return order;
} catch (const std::runtime_error&) {
    return {};
}

void sort_by_preference(std::vector<AdapterDriver>& drivers, const std::vector<AdapterId>& order) {
    std::ranges::stable_sort(drivers, {}, [&](const AdapterDriver& driver) {
        return std::ranges::find(order, driver.adapter);
    });
}

}  // namespace clsplit::registry
