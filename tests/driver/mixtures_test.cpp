// Seeded mixtures of launches, transfers, maps, markers and user events on several queues. Each
// command names just the events that OpenCL requires, so any other order gives another result.
#include <array>
#include <deque>
#include <random>

#include "os/environment.hpp"
#include "tests/driver/differential.hpp"

namespace clsplit::test {
namespace {

class Mixture {
public:
    Mixture(Side& side, unsigned seed) : side_(side), random_(seed) {
        const auto offered = info<cl_command_queue_properties>(clGetDeviceInfo, side.device,
                                                               CL_DEVICE_QUEUE_PROPERTIES);
        for (const int wish :
             {0, CL_QUEUE_PROFILING_ENABLE, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
            queues_.push_back(
                side.new_queue(offered & static_cast<cl_command_queue_properties>(wish)));
        }
        for (Buffer& buffer : buffers_) buffer.memory = side.buffer(buffer.content);
    }

    void step() {
        queue_ = queues_[pick(queues_.size())];
        waits_.clear();
        const size_t which = pick(buffers_.size());
        Buffer& buffer = buffers_[which];
        switch (pick(14)) {
            case 0:
                return write(buffer);
            case 1:
                return read(buffer);
            case 2:
                return copy(buffer, buffers_[(which + 1) % buffers_.size()]);
            case 3:
                return mark(buffer);
            case 4:
                return map(buffer);
            case 5:
                return open_a_gate();
            case 6:
                return static_cast<void>(side_.occupy(queue_, std::chrono::milliseconds(1)));
            default:
                return fold(buffer);
        }
    }

    void finish() {
        open_all_gates();
        for (const Queue& queue : queues_) must(clFinish(queue));
        // Natively, Rusticl 22.3's clFinish does not wait for commands that were flushed.
        for (const Buffer& buffer : buffers_) {
            if (on("rusticl") && buffer.last_queue != nullptr)
                must(clWaitForEvents(1, buffer.last_use.list()));
        }
        for (const auto& [got, expected] : reads_) CHECK(got == expected);
        for (const Buffer& buffer : buffers_)
            CHECK(side_.read<cl_uint>(buffer.memory) == buffer.content);
    }

private:
    struct Buffer {
        Words content = ramp(16);  // once all that was enqueued has run
        Memory memory;
        Event last_use;
        cl_command_queue last_queue = nullptr;
    };
    static constexpr size_t bytes = 16 * sizeof(cl_uint);

    size_t pick(size_t choices) { return random_() % choices; }
    cl_uint count() const { return static_cast<cl_uint>(waits_.size()); }
    const cl_event* list() const { return waits_.empty() ? nullptr : waits_.data(); }

    void follow(const Buffer& buffer) {
        if (buffer.last_queue == nullptr) return;
        if (buffer.last_queue != queue_) must(clFlush(buffer.last_queue));
        const bool implied = buffer.last_queue == queue_ && queue_ != queues_.back();
        if (!implied || pick(4) == 0) waits_.push_back(buffer.last_use);
    }

    void follow_and_maybe_gate(const Buffer& buffer) {
        follow(buffer);
        if (pick(10) == 0) waits_.push_back(gates_.emplace_back(side_.user_event()));
    }

    void used(Buffer& buffer, Event event) {
        buffer.last_use = std::move(event);
        buffer.last_queue = queue_;
    }

    void open_a_gate() {
        if (gates_.empty()) return;
        std::swap(gates_[pick(gates_.size())], gates_.back());
        must(clSetUserEventStatus(gates_.back(), CL_COMPLETE));
        gates_.pop_back();
    }

    void open_all_gates() {
        while (!gates_.empty()) open_a_gate();
    }

    void fold(Buffer& buffer) {
        const auto by = static_cast<cl_uint>(random_());
        follow_and_maybe_gate(buffer);
        used(buffer, side_.fold(queue_, buffer.memory, by, waits_));
        buffer.content = folded({by}, buffer.content);
    }

    void write(Buffer& buffer) {
        buffer.content = sources_.emplace_back(16, static_cast<cl_uint>(random_()));
        follow_and_maybe_gate(buffer);
        Event event;
        must(clEnqueueWriteBuffer(queue_, buffer.memory, CL_FALSE, 0, bytes, sources_.back().data(),
                                  count(), list(), event.out()));
        used(buffer, std::move(event));
    }

    void read(Buffer& buffer) {
        const bool blocking = pick(3) == 0;
        if (blocking) open_all_gates();
        auto& [got, expected] = reads_.emplace_back(Words(16), buffer.content);
        follow(buffer);
        Event event;
        must(clEnqueueReadBuffer(queue_, buffer.memory, blocking, 0, bytes, got.data(), count(),
                                 list(), event.out()));
        if (blocking) CHECK(got == expected);
        used(buffer, std::move(event));
    }

    void copy(Buffer& from, Buffer& to) {
        follow(from);
        follow_and_maybe_gate(to);
        cl_event event = nullptr;
        must(clEnqueueCopyBuffer(queue_, from.memory, to.memory, 0, 0, bytes, count(), list(),
                                 &event));
        must(clRetainEvent(event));
        used(from, Event(event));
        used(to, Event(event));
        to.content = from.content;
    }

    // With no wait list, a marker stands for all that its queue holds.
    void mark(Buffer& buffer) {
        if (buffer.last_queue == nullptr) return;
        queue_ = buffer.last_queue;
        Event marker;
        must(clEnqueueMarker(queue_, marker.out()));
        used(buffer, std::move(marker));
    }

    void map(Buffer& buffer) {
        follow(buffer);
        Event event;
        auto* view =
            static_cast<cl_uint*>(create(clEnqueueMapBuffer, queue_, buffer.memory, CL_FALSE,
                                         CL_MAP_READ, 0, bytes, count(), list(), event.out()));
        open_all_gates();
        must(clWaitForEvents(1, event.list()));
        CHECK(Words(view, view + 16) == buffer.content);
        must(clEnqueueUnmapMemObject(queue_, buffer.memory, view, 0, nullptr, event.out()));
        used(buffer, std::move(event));
    }

    Side& side_;
    std::mt19937 random_;
    std::vector<Queue> queues_;  // the last is out of order, where the driver allows
    std::array<Buffer, 3> buffers_;
    std::vector<Event> gates_;
    std::deque<Words> sources_;
    std::deque<std::pair<Words, Words>> reads_;
    cl_command_queue queue_ = nullptr;  // of the command being made
    std::vector<cl_event> waits_;
};

}  // namespace

TEST_CASE("random mixtures of commands on three queues keep their order", "[api]") {
    if (skipped_on({"oclgrind"}, "natively it hangs")) return;
    const auto seeds = std::stoul(os::variable("CLSPLIT_TEST_SEEDS").value_or("8"));
    for (unsigned seed = 1; seed <= seeds; ++seed) {
        CAPTURE(seed);
        as_native([seed](Side& side) {
            Mixture mixture(side, seed);
            for (int i = 0; i < 120; ++i) mixture.step();
            mixture.finish();
        });
    }
}

}  // namespace clsplit::test
