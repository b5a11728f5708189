#include <atomic>
#include <thread>

#include "os/child.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/folder_lock.hpp"
#include "os/program.hpp"
#include "os/shared_file.hpp"
#include "os/thread.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"
// Last, for its macros.
#include "os/windows/win32.hpp"

namespace clsplit::os {

using namespace std::chrono_literals;

TEST_CASE("the clock is the performance counter, which all processes share") {
    LARGE_INTEGER ticks{};
    LARGE_INTEGER rate{};
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&ticks);
    const auto seconds =
        std::chrono::duration_cast<std::chrono::seconds>(Clock::now().time_since_epoch());
    CHECK(std::abs(seconds.count() - ticks.QuadPart / rate.QuadPart) <= 5);
}

TEST_CASE("an alarm sleeps to its deadline, below the system's tick, unless it is rung") {
    Alarm alarm;
    Duration least = 1h;
    for (int i = 0; i < 50; ++i) {
        const Time deadline = Clock::now() + 300us;
        alarm.sleep_until(deadline);
        least = std::min<Duration>(least, Clock::now() - deadline);
    }
    CHECK(least >= 0us);
    CHECK(least < 1ms);

    const Time start = Clock::now();
    alarm.ring();
    alarm.sleep_until(start + 1min);
    std::thread ringer([&] { alarm.ring(); });
    alarm.sleep_until(never);
    ringer.join();
    CHECK(Clock::now() - start < 30s);
}

TEST_CASE("a shared file's locks show to others, survive being looked at, and end with it") {
    const test::TemporaryFolder folder;
    const auto path = folder / L"доска";
    std::optional<SharedFile> first(std::in_place, path, SharedFile::Access::create_and_write);
    const SharedFile second(path, SharedFile::Access::create_and_write);
    const SharedFile onlooker(path, SharedFile::Access::inspect);
    REQUIRE(first->try_lock({1 << 20, 4}));
    CHECK_FALSE(first->locked_by_another({1 << 20}));
    CHECK(onlooker.locked_by_another({(1 << 20) + 3}));
    CHECK_FALSE(onlooker.locked_by_another({(1 << 20) + 4}));
    CHECK_FALSE(second.try_lock({(1 << 20) + 3, 2}));
    CHECK(second.try_lock({(1 << 20) + 4}));

    std::array<std::byte, 8> bytes{std::byte{7}};
    CHECK(first->write(100, std::span(bytes).first(1)));
    CHECK(onlooker.read(99, bytes).size() == 2);
    CHECK(bytes[1] == std::byte{7});

    first.reset();
    CHECK(second.try_lock({1 << 20}));
    CHECK(second.still_named());
    REQUIRE(MoveFileW(path.c_str(), (folder / "elsewhere").c_str()));
    CHECK_FALSE(second.still_named());
}

TEST_CASE("a link or a folder is refused as a shared file") {
    const test::TemporaryFolder folder;
    REQUIRE(CreateHardLinkW((folder / "link").c_str(), folder.write("notes", "").c_str(), nullptr));
    for (const auto& path : {folder / "link", folder.path()})
        CHECK_THROWS_AS(SharedFile(path, SharedFile::Access::create_and_write), std::system_error);
}

TEST_CASE("a file is replaced although a reader has it open for a moment") {
    const test::TemporaryFolder folder;
    const auto path = folder.write("config.toml", "old");
    std::ifstream reader(path);
    std::thread closer([&] {
        Sleep(20);
        reader.close();
    });
    CHECK_NOTHROW(replace_file(path, "new"));
    closer.join();
    CHECK(read_file(path, 10) == "new");
}

TEST_CASE("a folder's lock admits one at a time, and leaves nothing") {
    const test::TemporaryFolder folder;
    std::atomic<bool> entered = false;
    std::optional<FolderLock> held(std::in_place, folder.path());
    std::thread other([&] {
        const FolderLock lock(folder.path());
        entered = true;
    });
    Sleep(300);
    CHECK_FALSE(entered);
    held.reset();
    other.join();
    CHECK(is_empty(folder.path()));
}

TEST_CASE("a child gets its own variables, and is given up on in time") {
    const ChildResult told =
        run_child({"cmd", "/c", "set", "CLSPLIT_TEST"}, {{"CLSPLIT_TEST", "a b"}}, 1min);
    CHECK(told.status == 0);
    CHECK(told.output.find("CLSPLIT_TEST=a b\n") != std::string::npos);
    CHECK_FALSE(variable("CLSPLIT_TEST"));
    CHECK_FALSE(run_child({"cmd", "/c", "exit"}, {}, 0s).status);
    CHECK_THROWS_AS(run_child({"no-such-program"}, {}, 1s), std::system_error);
}

}  // namespace clsplit::os
