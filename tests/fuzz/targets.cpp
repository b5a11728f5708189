#include "tests/fuzz/targets.hpp"

#include <cmath>

#include "config/settings.hpp"
#include "config/toml.hpp"
#include "os/files.hpp"
#include "partition/sharing/turns.hpp"
#include "partition/twins/common/cache.hpp"
#include "partition/twins/ptx/extract.hpp"
#include "partition/twins/ptx/images.hpp"
#include "partition/twins/ptx/module.hpp"
#include "partition/twins/ptx/parts.hpp"
#include "partition/twins/ptx/rewrite.hpp"
#include "partition/twins/source/scan.hpp"
#include "registry/boinc_state.hpp"
#include "tests/support/temporary_folder.hpp"

namespace clsplit::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using namespace partition;
using Texts = std::vector<std::string>;

void promise(bool kept, const char* what) {
    if (!kept) throw std::logic_error(std::string("broken promise: ") + what);
}

std::string content_of(const fs::path& file) {
    return os::read_file_if_any(file, std::size_t{1} << 24).value();
}

Texts files_in(const fs::path& folder, std::string_view ending = "") {
    Texts contents;
    std::error_code none;
    for (const auto& file : fs::directory_iterator(CLSPLIT_SOURCE_DIR / folder, none)) {
        if (file.path().string().ends_with(ending)) contents.push_back(content_of(file));
    }
    std::sort(contents.begin(), contents.end());
    return contents;
}

const test::TemporaryFolder& scratch() {
    static const test::TemporaryFolder folder;
    return folder;
}

void feed_ptx(std::string_view input) {
    const auto form = input.size() % 2 == 0 ? ptx::Form::cut : ptx::Form::pinned;
    ptx::TwinModule twin;
    try {
        twin = ptx::rewrite(input, form);
    } catch (const NoTwin&) {
        return;
    }
    const ptx::Module reread(twin.text);
    for (const auto& function : reread.functions) {
        if (!function.is_kernel || function.code == nullptr) continue;
        const auto kernel = twin.kernels.find(std::string(function.name));
        promise(kernel != twin.kernels.end(), "every kernel has a twin");
        const unsigned added = form == ptx::Form::cut ? 1 : 2;
        promise(function.parameters.size() == kernel->second.own_arguments + added,
                "a twin takes the kernel's arguments, then its own");
    }
}

void feed_image(std::string_view input) try {
    const ptx::Image image = ptx::image_at(input.data(), input.size());
    promise(input.starts_with(image.bytes), "an image lies within its bytes");
    if (image.kind != ptx::Image::Kind::fat_binary) return;
    const auto entry = ptx::entry_for(image.bytes, 90);
    const std::string text = ptx::text_in(entry);
    const std::string written = ptx::fat_binary_with(entry, text);
    promise(ptx::text_in(std::string_view(written).substr(16)) == text,
            "a fat binary that is written can be read");
} catch (const NoTwin&) {
    return;
}

void feed_extract(std::string_view input) try {
    const auto extract = ptx::extract(input, "variables", [](const std::string&) { return 8U; });
    const ptx::Module reread(extract.text);
    for (const auto& constant : extract.constants) {
        promise(std::ranges::count(reread.variables, constant, &ptx::Variable::name) != 0,
                "an extract declares each constant that it lists");
    }
    ptx::threads_work_alone(reread);
    for (const auto groups : {ptx::Groups::whole, ptx::Groups::in_parts})
        ptx::rewrite(extract.text, ptx::Form::pinned, groups);
} catch (const NoTwin&) {
    return;
}

void feed_source(std::string_view input) {
    const std::size_t options = std::min<std::size_t>(input.size(), 16);
    // Every file that it asks for holds the input again.
    const auto read = [&](const fs::path& path) {
        return path.native().size() < 16 ? std::optional<std::string>(input) : std::nullopt;
    };
    try {
        const auto traits =
            source::scan(input, {}, input.substr(input.size() - options), read).traits;
        promise(source::ProgramTraits::restored(traits.saved()).saved() == traits.saved(),
                "what is known of a program survives the cache");
    } catch (const NoTwin&) {
        return;
    }
}

bool reads(const config::Option& option, std::string_view text, config::Choices& into) {
    try {
        option.read(text, into);
        return true;
    } catch (const config::Error&) {
        return false;
    }
}

void feed_value(std::string_view input) {
    for (const config::Option& option : config::options()) {
        config::Choices choices;
        if (!reads(option, input, choices)) continue;
        const double time = choices.limits.time.fraction;
        promise(time > 0 && time <= 1, "time is a share");
        config::Choices again;
        promise(reads(option, option.show(choices), again), "a value can be typed as it is shown");

        const config::Assignment assignment(option, input, {});
        const auto rules = config::parse_rules(config::with_assignment("", "", assignment), "");
        promise(reads(option, rules.at(0).assignments.at(0).value, again) &&
                    option.show(again) == option.show(choices),
                "`set` writes the value that it was given");
    }
}

Texts value_seeds() {
    return {"3",   "33%",  "[3, 6]", "3,6", "all", "12.5 %", "0.5ms", "500us", "1 s",
            "off", "2GiB", "1.5 GB", "75",  "75C", "pin",    "true",  "0,5ms"};
}

void feed_config(std::string_view input) {
    std::vector<config::Rule> rules;
    try {
        rules = config::parse_rules(input, "fuzz.toml");
    } catch (const config::Error& error) {
        return promise(std::string_view(error.what()).find('\n') == std::string_view::npos,
                       "a complaint is one line");
    }
    config::Settings(rules).limits_for({"GPU", "0000:01:00.0"}, {"/bin/hashcat", "einstein"});

    const config::Option& time = *config::find_option("time");
    const auto edited = config::parse_rules(
        config::with_assignment(input, "fuzz.toml", {time, "37%", {}}), "fuzz.toml");
    const config::Assignment* const set = edited.at(0).assignment_of(time);
    promise(set != nullptr && set->value == "37%", "`set` takes effect in any valid file");
}

void feed_boinc(std::string_view input) {
    config::ProgramFacts program;
    config::add_boinc_facts(program, std::string(input));
    promise((program.boinc_project + program.boinc_app).find('<') == std::string::npos,
            "no other element, such as the account key, gets into a fact");
    promise(std::isfinite(program.boinc_bearable_slowdown.value_or(1)), "a bound is a number");
    for (const auto& app : registry::gpu_apps_in(input)) {
        promise(std::isfinite(app.bearable_slowdown), "a bound is a number");
    }
}

constexpr std::string_view cached_key = "driver 1\nbinary";
constexpr std::string_view cached_value = "twin\n12 34\n";

// The file of the one entry, freshly kept.
fs::path keep_entry(const TwinCache& cache) {
    cache.keep(cached_key, cached_value);
    return fs::directory_iterator(scratch() / "twins")->path();
}

void feed_cache(std::string_view input) {
    const TwinCache cache(scratch() / "twins", 1 << 20);
    static const fs::path file = keep_entry(cache);
    scratch().write(file, input);
    promise(cache.find(cached_key).value_or(std::string(cached_value)) == cached_value,
            "a damaged entry is never returned");
}

Texts cache_seeds() {
    return {content_of(keep_entry(TwinCache(scratch() / "twins", 1 << 20)))};
}

constexpr Time start = Time{} + 1h;

template <class Record>
Record record_from(std::string_view bytes) {
    Record record;
    bytes.copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
}

// The bytes lie in the file as they are, and are also sealed by two living neighbours.
void feed_state(std::string_view input) {
    const fs::path file = scratch().write("state", input);
    Board neighbours[] = {Board(file), Board(file)};
    for (Board& neighbour : neighbours) {
        neighbour.join();
        neighbour.post(record_from<Claim>(input));
        neighbour.post(record_from<Report>(input));
        input.remove_prefix(std::min(input.size(), sizeof(Claim)));
    }
    for (const Report& report : Board::reports_in(file)) {
        promise(report.method.text().find('\x1b') == std::string::npos, "text is safe to show");
    }

    Board board(file);
    board.join();
    Turns turns(board);
    Terms terms;
    terms.time = {0.25};
    terms.budget = 1;
    turns.set_terms(start, terms);
    constexpr Duration burst = 50ms;
    constexpr int bursts = 10;
    Time now = start;
    for (int done = 0; done < bursts;) {
        const Time when = turns.request(now, burst);
        promise(when < start + 1min, "others cannot keep a program waiting for long");
        if (when <= now) {
            turns.end(now + burst, now, burst, burst);
            ++done;
        }
        now = when <= now ? now + burst : when;
    }
    promise(now - start > bursts * burst * 3, "others cannot lift a limit");
}

Texts state_seeds() {
    const Time soon = start + 50ms;
    const Claim claim{start, soon, soon, soon, soon, start, soon, 1s, 1s, 1ms, 1, 0.25F, 70, 1, 1};
    const auto text = [](std::span<const std::byte> bytes) {
        return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    };
    const std::string bare = text(std::as_bytes(std::span(&claim, 1)));
    std::string seat = text(Sealed<Claim>::of(claim).bytes());
    seat.resize(160);
    return {bare + bare, seat + seat + seat + seat + seat};
}

constexpr Target all_targets[] = {
    {"ptx", feed_ptx, [] { return files_in("tests/twins/corpus/ptx"); }},
    {"image", feed_image, [] { return files_in("tests/twins/corpus/cuda", ".fatbin"); }},
    {"extract", feed_extract, [] { return files_in("tests/twins/corpus/cuda", ".ptx"); }},
    {"source", feed_source, [] { return files_in("tests/twins/corpus", ".cl"); }},
    {"values", feed_value, value_seeds},
    {"config", feed_config, [] { return files_in("packaging", ".toml"); }},
    {"boinc", feed_boinc, [] { return Texts(); }},
    {"cache", feed_cache, cache_seeds},
    {"state", feed_state, state_seeds},
};

}  // namespace

std::vector<std::string> Target::seeds() const {
    Texts all = own_seeds();
    for (std::string& text : files_in(fs::path("tests/fuzz/corpus") / name))
        all.push_back(std::move(text));
    return all;
}

std::span<const Target> targets() {
    return all_targets;
}

const Target& target_named(std::string_view name) {
    for (const Target& target : all_targets) {
        if (target.name == name) return target;
    }
    throw std::invalid_argument("there is no target " + std::string(name));
}

}  // namespace clsplit::fuzz
