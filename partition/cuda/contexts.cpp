#include "partition/cuda/contexts.hpp"

#include <map>

namespace clsplit::partition::cuda {
namespace {

// A stream's end is not seen, so idle ones are dropped when a context has this many.
constexpr std::size_t most_streams = 1024;

struct Context {
    Card* card;
    std::shared_ptr<Events> events;
    std::map<const void*, std::shared_ptr<LaunchStream>> streams{};
};

struct Contexts {
    // Held until a context is closed, or another thread could find it gone and destroy it first.
    std::mutex leaving;
    std::mutex mutex;
    std::map<CUcontext, Context> all;
};

Contexts& contexts() {
    static auto& made = *new Contexts;
    return made;
}

template <class Choice>
void leave_chosen(const Choice& is_chosen) {
    const std::lock_guard one_at_a_time(contexts().leaving);
    std::vector<Context> left;
    std::unique_lock lock(contexts().mutex);
    auto& all = contexts().all;
    for (auto each = all.begin(); each != all.end();) {
        const auto here = each++;
        if (is_chosen(here->first, here->second))
            left.push_back(std::move(all.extract(here).mapped()));
    }
    lock.unlock();

    const Time deadline = Clock::now() + times::programs_call;
    for (const Context& context : left) {
        Pacer& pacer = context.card->pacer();
        for (const auto& [identity, stream] : context.streams) pacer.stream_ends(*stream);
        const auto in_a_burst = [](const auto& each) { return each.second.use_count() > 1; };
        if (std::ranges::any_of(context.streams, in_a_burst)) pacer.wait_for_burst(deadline);
        for (const auto& [identity, stream] : context.streams) stream->lose_fences();
        context.events->close();
    }
}

}  // namespace

std::shared_ptr<LaunchStream> stream_for(CUstream stream) {
    CUcontext handle = context_that_runs(stream);
    if (handle == nullptr) return nullptr;
    const auto id = id_of(handle);
    std::unique_lock lock(contexts().mutex);
    auto found = contexts().all.find(handle);
    // It was ended by a call that clsplit does not hold, and the driver has used its handle again.
    if (found != contexts().all.end() && found->second.events->context_id() != id) {
        found->second.events->abandon();
        contexts().all.erase(found);
        found = contexts().all.end();
    }
    if (found == contexts().all.end()) {
        lock.unlock();
        Card* const card = Card::of(device_of(handle));
        if (card == nullptr) return nullptr;
        card->activate();
        Context made{card, std::make_shared<Events>(handle)};
        lock.lock();
        found = contexts().all.emplace(handle, std::move(made)).first;
    }

    auto& [card, events, streams] = found->second;
    if (streams.size() >= most_streams && !streams.contains(identity_of(stream)))
        std::erase_if(streams, [](const auto& each) { return each.second.use_count() <= 1; });
    const auto known = streams.find(identity_of(stream));
    if (known != streams.end()) return known->second;
    const auto made = std::make_shared<LaunchStream>(*card, events, stream);
    return streams.emplace(identity_of(stream), made).first->second;
}

void leave_context(CUcontext context) {
    leave_chosen([&](CUcontext handle, const Context&) { return handle == context; });
}

void leave_contexts_on(const Card* card) {
    leave_chosen(
        [&](CUcontext, const Context& context) { return card == nullptr || context.card == card; });
}

}  // namespace clsplit::partition::cuda
