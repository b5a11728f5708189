#include "partition/cuda/open_ends.hpp"

#include <algorithm>

namespace clsplit::partition::cuda {

const void* identity_of(CUstream stream) {
    thread_local const char own_stream = 0;
    const auto handle = reinterpret_cast<std::size_t>(stream);
    if (handle == per_thread_stream) return &own_stream;
    return handle == legacy_stream ? nullptr : stream;
}

void StreamEnd::close_up_to(Count count) {
    const auto wanted = static_cast<std::uint64_t>(count);
    for (auto closed = closed_.load(); closed < wanted;) {
        if (closed_.compare_exchange_weak(closed, wanted)) return;
    }
}

void OpenEnds::Awaited::have_ended() const {
    for (const auto& [end, count] : ends_) end->close_up_to(count);
}

OpenEnds& OpenEnds::instance() {
    static auto& made = *new OpenEnds;
    return made;
}

std::shared_ptr<StreamEnd> OpenEnds::end_of(CUdevice device, CUcontext context, CUstream stream) {
    const std::lock_guard lock(mutex_);
    std::erase_if(all_, [](const auto& each) {
        return each.second.use_count() == 1 && !each.second->is_open();
    });
    return all_.try_emplace({context, identity_of(stream)}, std::make_shared<StreamEnd>(device))
        .first->second;
}

bool OpenEnds::any_beside(const StreamEnd& own) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(all_, [&](const auto& each) {
        const StreamEnd& end = *each.second;
        return &end != &own && end.device == own.device && end.is_open();
    });
}

OpenEnds::Awaited OpenEnds::in_stream(CUcontext context, CUstream stream) {
    Awaited awaited;
    const std::lock_guard lock(mutex_);
    const auto found = all_.find({context, identity_of(stream)});
    if (found != all_.end() && found->second->is_open())
        awaited.ends_.emplace_back(found->second, found->second->launches());
    return awaited;
}

OpenEnds::Awaited OpenEnds::in_context(CUcontext context) {
    Awaited awaited;
    const std::lock_guard lock(mutex_);
    for (const auto& [place, end] : all_) {
        if (place.first == context && end->is_open())
            awaited.ends_.emplace_back(end, end->launches());
    }
    return awaited;
}

void OpenEnds::drop_owned_by(CUcontext context) {
    const std::lock_guard lock(mutex_);
    std::erase_if(all_, [&](const auto& each) { return each.first.first == context; });
}

}  // namespace clsplit::partition::cuda
