#include "partition/cuda/cutting/modules.hpp"

#include <utility>

namespace clsplit::partition::cuda {

Home Home::current() {
    CUcontext context = current_context();
    return {context, context != nullptr ? id_of(context) : std::nullopt};
}

std::shared_ptr<Twin> Routine::twin(const Card& card, Opaque function, const KernelCall& call,
                                    const std::function<bool()>& may_load) {
    const std::lock_guard lock(mutex_);
    auto& [recipe, twin, failure] = attempts_[Home::current()];
    if (!failure.empty()) throw NoTwin(failure);
    if (twin) return twin;
    try {
        if (!recipe) recipe = code->origin(card.architecture());
        if (!may_load()) return nullptr;
        const Recipe used = *std::exchange(recipe, std::nullopt);
        return twin = Twin::of(card, *code, used, name, function, call);
    } catch (const NoTwin& reason) {
        failure = reason.what();
        throw;
    }
}

// A library may be unloaded with any context current, or none.
void Routine::unload_twins() {
    const std::lock_guard lock(mutex_);
    for (const auto& [home, attempt] : std::exchange(attempts_, {})) {
        if (attempt.twin && id_of(home.context) == home.id)
            in_context(home.context, std::bind_front(&Twin::unload, attempt.twin));
    }
}

void Routine::forget_twin_in(CUcontext context) {
    const std::lock_guard lock(mutex_);
    std::erase_if(attempts_, [&](const auto& each) { return each.first.context == context; });
}

Modules& Modules::instance() {
    static auto& made = *new Modules;
    return made;
}

std::optional<Modules::Entry> Modules::entry_here(Opaque handle) {
    std::unique_lock lock(mutex_);
    const auto found = entries_.find(handle);
    if (found == entries_.end()) return std::nullopt;
    Entry entry = found->second;
    lock.unlock();
    if (entry.home.context != nullptr && entry.home != Home::current()) return std::nullopt;
    return entry;
}

void Modules::put(Opaque handle, std::optional<Entry> entry) {
    const std::lock_guard lock(mutex_);
    entries_.erase(handle);
    if (entry) entries_.emplace(handle, std::move(*entry));
}

void Modules::add_code(Opaque handle, Scope scope, Origin origin) {
    const bool is_library = scope == Scope::any_context;
    const Home home = is_library ? Home() : Home::current();
    put(handle,
        Entry{std::make_shared<Code>(Code{handle, is_library, std::move(origin)}), nullptr, home});
}

void Modules::add_routine(Opaque handle, Opaque module_or_library, const char* name) {
    auto entry = entry_here(module_or_library);
    if (entry) {
        const std::lock_guard lock(mutex_);
        auto& known = routines_[{entry->code.get(), name}];
        entry->routine = known.lock();
        if (!entry->routine) known = entry->routine = std::make_shared<Routine>(entry->code, name);
    }
    put(handle, std::move(entry));
}

void Modules::add_instance(Opaque handle, Opaque of) {
    auto entry = entry_here(of);
    if (entry) entry->home = Home::current();
    put(handle, std::move(entry));
}

template <class Choice>
void Modules::drop(const Choice& is_chosen) {
    const std::lock_guard lock(mutex_);
    std::erase_if(entries_, [&](const auto& each) { return is_chosen(each.second); });
    std::erase_if(routines_, [](const auto& each) { return each.second.expired(); });
}

void Modules::unload(Opaque module_or_library) {
    std::unique_lock lock(mutex_);
    const auto found = entries_.find(module_or_library);
    if (found == entries_.end()) return;
    const auto code = found->second.code;
    lock.unlock();

    std::vector<std::shared_ptr<Routine>> gone;
    drop([&](const Entry& entry) {
        if (entry.code == code && entry.routine) gone.push_back(entry.routine);
        return entry.code == code;
    });
    for (const auto& routine : gone) routine->unload_twins();
}

void Modules::drop_owned_by(CUcontext context) {
    // A library outlives the context, whose handle may be used again.
    std::vector<std::shared_ptr<Routine>> staying;
    drop([&](const Entry& entry) {
        if (entry.routine && entry.code->is_library) staying.push_back(entry.routine);
        return entry.home.context == context;
    });
    for (const auto& routine : staying) routine->forget_twin_in(context);
}

Modules::Found Modules::find(Opaque function_or_kernel) {
    const auto entry = entry_here(function_or_kernel);
    return entry ? Found{entry->routine, entry->home.context != nullptr} : Found();
}

}  // namespace clsplit::partition::cuda
