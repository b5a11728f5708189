// The stand-in driver's copies, memsets, waits and host functions. They only record their
// arguments, but for a copy between modules' variables and the start of a capture.
#include "tests/cuda/stand_in_machine.hpp"

using namespace stand_in;

namespace {

using Word = unsigned long long;

template <class... Parameters>
Result transfer(std::string_view name, const std::array<Word, 9>& words) {
    machine.last_call = name;
    std::size_t index = 0;
    for (const std::size_t size : {sizeof(Parameters)...})
        machine.last_call += ' ' + std::to_string(words.at(index++) & (~Word{} >> (64 - 8 * size)));

    const auto is_variable = [](Word address) { return address > Word{1} << 32; };
    if (name == "cuMemcpyDtoDAsync_v2" && is_variable(words[0]) && is_variable(words[1])) {
        std::memcpy(reinterpret_cast<void*>(words[0]), reinterpret_cast<void*>(words[1]), words[2]);
    } else if (name == "cuStreamBeginCapture" || name.starts_with("cuStreamBeginCapture_")) {
        stream_of(reinterpret_cast<CUstream>(words[0]))->capture = new Task;
        ++machine.captures;
    } else if (machine.figures["blocks_due"] != 0) {
        ++machine.figures["intrusions"];
    }
    return ok;
}

}  // namespace

// Every parameter of these is passed as one word, and a word too many does no harm.
#define TRANSFER(name, ...)                                                                \
    EXPORT(name, (Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i), \
           return transfer<__VA_ARGS__>(#name, {a, b, c, d, e, f, g, h, i}))
CLSPLIT_CUDA_ORDERED(TRANSFER)
CLSPLIT_CUDA_WAITING(TRANSFER)
