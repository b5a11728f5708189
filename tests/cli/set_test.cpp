#include "tests/cli/shell.hpp"

namespace clsplit::test {
namespace {

const std::string users_file = "home/.config/clsplit/config.toml";
const std::string set = "unset CLSPLIT_CONFIG; clsplit set ";

}  // namespace

TEST_CASE_METHOD(Shell, "set makes the user's file, which the other commands then read") {
    CHECK(says(sh(set + "compute-units 25% && clsplit list").out, "2 of 8 units"));
    CHECK(content(users_file) == "compute_units = \"25%\"\n");
}

TEST_CASE_METHOD(Shell, "set keeps comments and links, and warns of a rule that shadows it") {
    const std::string rule = "[[app]]\nmatch = 'a'\ntime = '9%'\n";
    folder.write("dotfiles/clsplit", "# mine\ntime = '5%'  # quiet\n" + rule);
    create_directories((folder / users_file).parent_path());
    create_symlink(folder / "dotfiles/clsplit", folder / users_file);
    const Outcome outcome = sh(set + "time 50%");
    CHECK(outcome.ok());
    CHECK(says(outcome.err, "config.toml:5:8"));
    CHECK(content("dotfiles/clsplit") == "# mine\ntime = \"50%\"  # quiet\n" + rule);
    CHECK(sh("ls dotfiles").out == "clsplit\n");
    CHECK(says(sh("clsplit set burst off").err, "CLSPLIT_CONFIG"));
}

TEST_CASE_METHOD(Shell, "a refused set leaves the file as it was") {
    const auto [text, words] = GENERATE(table<std::string, std::string>({
        {"time = '5%'", "time 50"},
        {"time = '5%'", "tiem 50%"},
        {"time = '5%'", "time '50%\"\nburst = \"off'"},
        {"burst = ", "time 50%"},
        {"burst = 5", "time 50%"},
    }));
    folder.write(users_file, text);
    CHECK(sh(set + words).status == 2);
    CHECK(content(users_file) == text);
}

TEST_CASE_METHOD(Shell, "set --system writes a file that every user can read") {
    CHECK(sh(set + "--system --root top --dry-run time 25%").ok());
    CHECK_FALSE(exists(folder / "top"));
    CHECK(sh("umask 077; " + set + "time 25% --system --root top").ok());
    CHECK(content("top/etc/clsplit/config.toml") == "time = \"25%\"\n");
    CHECK(sh("stat -c %a top/etc/clsplit top/etc/clsplit/*").out == "755\n644\n");
}

TEST_CASE_METHOD(Shell, "set refuses to replace a device") {
    const auto result = sh(set + "--dry-run --config /dev/null time 25%");
    CHECK(result.status == 2);
    CHECK(says(result.err, "not a regular file"));
}

TEST_CASE_METHOD(Shell, "sets at the same moment lose nothing") {
    sh(set + "time 5% & " + set + "burst off & " + set + "memory 9% & " + set +
       "busy_time 2% & wait");
    CHECK(std::ranges::count(content(users_file), '\n') == 4);
}

}  // namespace clsplit::test
