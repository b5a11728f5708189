// Feeds every target its seeds, and seeded mutations of them. It needs no special compiler.
//   fuzz_tests [MUTATIONS [TARGET]]
#include <iostream>
#include <random>

#include "os/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

using namespace std::string_view_literals;

constexpr std::string_view awkward[] = {"\0"sv,
                                        "\xff",
                                        "\xef\xbb\xbf",
                                        "\xc3\xa9",
                                        "\r\n",
                                        "\n",
                                        "\"",
                                        "'",
                                        "\\",
                                        "/*",
                                        "//",
                                        "#",
                                        "{",
                                        "}",
                                        "(",
                                        ")",
                                        "[",
                                        "]",
                                        "<",
                                        ">",
                                        ";",
                                        ",",
                                        "-",
                                        "0",
                                        ".",
                                        "0.00000001",
                                        "1e999",
                                        "nan",
                                        "inf",
                                        "4294967296",
                                        "99999999999999999999"};

class Mutator {
public:
    explicit Mutator(const std::vector<std::string>& seeds) : seeds_(seeds) {}

    std::string next() {
        std::string text = any_seed();
        for (std::size_t edits = 1 + below(4); edits > 0; --edits) edit(text);
        return text;
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }
    const std::string& any_seed() { return seeds_[below(seeds_.size())]; }

    void edit(std::string& text) {
        const std::size_t at = below(text.size() + 1);
        const std::size_t length = 1 + below(std::size_t{1} << below(8));
        const std::string& other = any_seed();
        switch (below(5)) {
            case 0:
                text.erase(at, length);
                break;
            case 1:
                text.insert(at, other, below(other.size() + 1), length);
                break;
            case 2:
                text.insert(at, awkward[below(std::size(awkward))]);
                break;
            case 3:
                text.replace(at, 1, 1, static_cast<char>(below(256)));
                break;
            default:
                if (below(4) == 0) text.resize(at);
        }
    }

    const std::vector<std::string>& seeds_;
    std::mt19937 random_{1};
};

bool survives(const clsplit::fuzz::Target& target, const std::string& input) {
    try {
        // With no terminator after it, a read past the end is one that ASan sees.
        const std::vector<char> exact(input.begin(), input.end());
        target.feed({exact.data(), exact.size()});
        return true;
    } catch (const std::exception& error) {
        const std::string file = "finding-" + std::string(target.name);
        clsplit::os::replace_file(std::filesystem::absolute(file), input);
        std::cout << "FAILED: " << error.what() << "; the input is in " << file << std::endl;
        return false;
    }
}

}  // namespace

int main(int argc, char** argv) try {
    using namespace clsplit::fuzz;
    const std::size_t mutations = argc > 1 ? std::stoul(argv[1]) : 2000;
    int status = 0;
    for (const Target& target : argc > 2 ? std::span(&target_named(argv[2]), 1) : targets()) {
        const auto seeds = target.seeds();
        if (seeds.empty()) throw std::runtime_error("the source tree's corpus is missing");
        std::cout << target.name << ": " << seeds.size() << " seeds" << std::endl;
        Mutator mutator(seeds);
        for (std::size_t i = 0; i < seeds.size() + mutations; ++i) {
            if (survives(target, i < seeds.size() ? seeds[i] : mutator.next())) continue;
            status = 1;
            break;
        }
    }
    return status;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
