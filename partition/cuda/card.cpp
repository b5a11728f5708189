#include "partition/cuda/card.hpp"

#include <algorithm>
#include <list>

#include "os/fork.hpp"
#include "os/log.hpp"
#include "partition/core/process.hpp"
#include "partition/sharing/own_settings.hpp"

namespace clsplit::partition::cuda {
namespace {

// Programs that generate kernels or graphs have no end of them.
constexpr std::size_t most_kernels = 8192;
constexpr std::uint32_t nvidia = 0x10DE;

struct Cards {
    const unsigned generation = os::generation();
    std::list<Card> all;
};

constinit std::atomic<Cards*> known_cards = nullptr;

int attribute_of(CUdevice device, Attribute attribute) {
    int value = 0;
    driver.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

DeviceFacts describe_card(CUdevice device) {
    const auto number = [device](Attribute attribute) {
        return static_cast<unsigned>(attribute_of(device, attribute));
    };
    std::array<char, 256> name{};
    driver.cuDeviceGetName(name.data(), name.size() - 1, device);
    std::size_t bytes = 0;
    driver.cuDeviceTotalMem_v2(&bytes, device);
    // Only the second version tells a MIG instance from its card.
    Uuid uuid{};
    (driver.cuDeviceGetUuid_v2 != nullptr ? driver.cuDeviceGetUuid_v2 : driver.cuDeviceGetUuid)(
        uuid.data(), device);

    DeviceFacts facts;
    facts.name = name.data();
    facts.profile = dispatch::profile_of({"", "", "", nvidia, true});
    facts.is_gpu = true;
    facts.units = std::max(number(Attribute::multiprocessors), 1U);
    facts.memory = {bytes};
    facts.identify(
        {number(Attribute::pci_domain), number(Attribute::pci_bus), number(Attribute::pci_device)},
        uuid);
    return facts;
}

Cards* find_cards() {
    if (Cards* const cards = known_cards) return cards;
    int count = 0;
    if (driver.cuDeviceGetCount(&count) != Result::success) return nullptr;
    static Cards* const made = [count] {
        auto cards = std::make_unique<Cards>();
        for (int ordinal = 0; ordinal < count; ++ordinal) {
            if (CUdevice device = 0; driver.cuDeviceGet(&device, ordinal) == Result::success)
                cards->all.emplace_back(device, describe_card(device));
        }
        return cards.release();
    }();
    return known_cards = made;
}

}  // namespace

Card* Card::of(std::optional<CUdevice> device) {
    Cards* const cards = device ? find_cards() : nullptr;
    if (cards == nullptr) return nullptr;
    const auto found = std::ranges::find(cards->all, *device, &Card::device_);
    return found != cards->all.end() ? &*found : nullptr;
}

std::set<int> Card::architectures() {
    std::set<int> found;
    if (const Cards* const cards = find_cards()) {
        for (const Card& card : cards->all) found.insert(card.architecture_);
    }
    return found;
}

// A card is activated by the first allocation on it. A look at one launch in many finds a card
// that is used without any.
bool Card::all_run_free() {
    const Cards* const cards = known_cards.load(std::memory_order_acquire);
    if (cards == nullptr) return false;
    bool all_active = true;
    for (const Card& card : cards->all) {
        if (card.paced() || card.order_.is_claimed()) return false;
        all_active = all_active && card.active_.load(std::memory_order_relaxed);
    }
    // Waits and copies ask too. A prime follows no cycle of them and launches.
    constexpr unsigned calls_between_looks = 251;
    thread_local unsigned calls = 0;
    return all_active || calls++ % calls_between_looks != 0;
}

// A signal handler may have interrupted pacing, and a forked child cannot use CUDA.
bool Card::may_hold_call() {
    const Cards* const cards = known_cards;
    return !stands_aside && !InPacing::here() && !exiting() &&
           (cards == nullptr || cards->generation == os::generation());
}

Card::Card(CUdevice device, const DeviceFacts& facts)
    : device_(device),
      capacity_{facts.units, facts.profile.unit_size.items, facts.profile.unit_size.groups},
      architecture_(10 * attribute_of(device, Attribute::major) +
                    attribute_of(device, Attribute::minor)),
      pacer_(Pacer::of(facts.key, facts.profile)),
      memory_(MemoryAccount::of(facts.key, 0)) {
    OwnSettings& settings = own_settings();
    const config::Limits limits =
        settings.at_start.limits_for(facts_of(facts), settings.live.program());
    const DevicePlan plan = plan_paced_slices(facts, limits);
    for (const std::string& notice : plan.notices) os::log(notice);
    for (const std::string& error : plan.error_lines()) os::complain(error);
    plan_ = plan.slices.front();
    governor_ = Governor::of(Api::cuda, {facts, limits, plan}, settings.live);
    pins_ = plan_.units.count < units() && architecture_ >= 70 &&
            (limits.method == config::Method::automatic || limits.method == config::Method::pin);
    // A kernel that runs whole may index an array by its SM's id. Programs ask before they load
    // any, so only the user can say that none does.
    if (pins_ && limits.method == config::Method::pin) units_shown_ = plan_.units.count;
    always_paced_ = plan_.weight(units(), units()) > 1 || forced_pieces_ != 0;
}

void Card::activate() {
    if (active_) return;
    governor_->activate(Api::cuda);
    active_ = true;
}

std::shared_ptr<Kernel> Card::kernel(Opaque handle) {
    const std::lock_guard lock(mutex_);
    if (const auto found = kernels_.find(handle); found != kernels_.end()) return found->second;
    if (kernels_.size() == most_kernels) kernels_.clear();
    return kernels_.emplace(handle, std::make_shared<Kernel>()).first->second;
}

void Card::long_launch_sent(const std::shared_ptr<Kernel>& kernel, const Overlap::Sent& sent) {
    const std::lock_guard lock(mutex_);
    last_long_ = kernel;
    last_long_sent_ = sent;
    awaits_launch_ = true;
}

void Card::launch_arrives(Time delayed_until) {
    if (!awaits_launch_.load(std::memory_order_relaxed)) return;
    // Another program's work would pass for idle time.
    const bool telling = !pacer_.device_is_wanted();
    const std::lock_guard lock(mutex_);
    if (awaits_launch_.exchange(false) && telling)
        last_long_->overlap.record(last_long_sent_, std::max(Clock::now(), delayed_until));
}

bool Card::is_worth_cutting(Kernel& kernel) {
    if (pacer_.device_is_wanted()) return true;
    const std::lock_guard lock(mutex_);
    return kernel.overlap.allows_cut();
}

}  // namespace clsplit::partition::cuda
