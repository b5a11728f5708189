// Stands in for AMD's display library. It goes by the byte offsets of AMD's headers, so that a
// mistake in clsplit's own structures shows.
#include <array>
#include <cstring>

namespace {

constexpr int failed = -1;
constexpr int not_supported = -8;

enum class Generation { silent, overdrive5, overdrive6, overdrive_n, log };
struct Entry {
    int bus, device, function;
    Generation generation;
};
// ADL's index is ten more than the place here.
constexpr std::array<Entry, 8> entries{{{0x41, 0, 0, Generation::silent},
                                        {0x41, 0, 0, Generation::log},
                                        {0x41, 0, 0, Generation::silent},
                                        {0x41, 0, 1, Generation::overdrive5},
                                        {0x41, 2, 0, Generation::overdrive6},
                                        {0xc3, 0, 0, Generation::overdrive_n},
                                        {0xc3, 0, 0, Generation::overdrive_n},
                                        {-1, -1, -1, Generation::silent}}};
constexpr int adapter_size = 1572;
int the_context;

int answer(void* context, int index, Generation needed, int& result, int value) {
    if (context != &the_context || index < 10) return failed;
    if (entries.at(index - 10).generation != needed) return not_supported;
    result = value;
    return 0;
}

}  // namespace

extern "C" {

int ADL2_Main_Control_Create(void*(__stdcall* allocate)(int), int, void** context) {
    *context = &the_context;
    return allocate != nullptr ? 0 : failed;
}

int ADL2_Main_Control_Destroy(void*) {
    return 0;
}

int ADL2_Adapter_NumberOfAdapters_Get(void*, int* count) {
    *count = entries.size();
    return 0;
}

int ADL2_Adapter_AdapterInfo_Get(void*, char* out, int size) {
    if (size != adapter_size * entries.size()) return failed;
    for (int index = 10; const Entry& entry : entries) {
        std::memcpy(out + 4, &index, 4);
        std::memcpy(out + 264, &entry, 12);
        out += adapter_size;
        ++index;
    }
    return 0;
}

int ADL2_New_QueryPMLogData_Get(void* context, int index, int* log) {
    for (const auto& [sensor, value] :
         {std::array{8, 61}, {14, 1450}, {15, 38}, {27, 77}, {73, 212}}) {
        log[1 + 2 * sensor] = 1;
        if (const int code = answer(context, index, Generation::log, log[2 + 2 * sensor], value))
            return code;
    }
    return 0;
}

int ADL2_OverdriveN_Temperature_Get(void* context, int index, int kind, int* millidegrees) {
    return answer(context, index, Generation::overdrive_n, *millidegrees, kind == 1 ? 70500 : 0);
}

int ADL2_Overdrive6_CurrentPower_Get(void* context, int index, int, int* power) {
    return answer(context, index, Generation::overdrive_n, *power, 120 * 256);
}

int ADL2_Overdrive6_Temperature_Get(void* context, int index, int* millidegrees) {
    return answer(context, index, Generation::overdrive6, *millidegrees, 66000);
}

int ADL2_Overdrive5_Temperature_Get(void* context, int index, int, int* sized) {
    return sized[0] == 8 ? answer(context, index, Generation::overdrive5, sized[1], 55000) : failed;
}

int ADL2_Overdrive5_FanSpeed_Get(void* context, int index, int, int* sized) {
    const int speed = sized[1] == 1 ? 40 : 1800;
    return sized[0] == 16 ? answer(context, index, Generation::overdrive5, sized[2], speed)
                          : failed;
}
}
