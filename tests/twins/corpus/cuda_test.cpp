// Fat binaries and PTX from nvcc.
#include "os/files.hpp"
#include "partition/twins/ptx/extract.hpp"
#include "partition/twins/ptx/images.hpp"
#include "partition/twins/ptx/rewrite.hpp"
#include "partition/twins/ptx/tokens.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/process.hpp"
#include "tests/support/session.hpp"

namespace clsplit::test {
namespace {

namespace ptx = partition::ptx;

std::string cuda_file(const std::string& name) {
    return os::read_file(std::filesystem::path(CORPUS) / "../cuda" / name, 1 << 20);
}

// The first words of the PTX that a card would be given, or why there is none.
std::string target_for(const std::string& fat_binary, int architecture) try {
    const std::string text = ptx::text_in(ptx::entry_for(fat_binary, architecture));
    const auto target = text.find(".target");
    return text.substr(target, text.find('\n', target) - target);
} catch (const partition::NoTwin& reason) {
    return reason.what();
}

ptx::Extract extract_from(const std::string& module, const char* kernel) {
    return ptx::extract(module, kernel, [](const std::string&) { return 0x7F0012345600U; });
}

std::string extracts_refusal(const std::string& declarations, const std::string& body) try {
    extract_from(".version 8.0\n.target sm_90\n.address_size 64\n" + declarations +
                     "\n.entry k() {\n.reg .b64 %d;\n" + body + "\n}\n",
                 "k");
    return "";
} catch (const partition::NoTwin& reason) {
    return reason.what();
}

}  // namespace

TEST_CASE("a fat binary gives the compiler's PTX, however it is compressed") {
    const std::string written = cuda_file("kernels.ptx");
    for (const char* name : {"zstd.fatbin", "lz4.fatbin"}) {
        const std::string file = cuda_file(name);
        const auto image = ptx::image_at(file.data(), SIZE_MAX);
        CHECK(image.bytes == file);
        const std::string text = ptx::text_in(ptx::entry_for(image.bytes, 86));
        CHECK(std::ranges::equal(ptx::tokenize(text), ptx::tokenize(written), {}, &ptx::Token::text,
                                 &ptx::Token::text));
    }
}

TEST_CASE("only the PTX that the driver would compile for a card is taken") {
    const std::string several = cuda_file("several.fatbin");
    CHECK(target_for(several, 70) == "it came with no PTX for this GPU");
    CHECK(target_for(several, 75) == ".target sm_75");
    CHECK(target_for(several, 80) == "it came with machine code for this GPU");
    CHECK(target_for(several, 89) == "it came with machine code for this GPU");
    CHECK(target_for(several, 90) == ".target sm_90a");
    CHECK(target_for(several, 120).starts_with("clsplit cannot tell which PTX"));
}

TEST_CASE("a fat binary is written as NVIDIA's tool writes it") {
    const std::string original = cuda_file("uncompressed.fatbin");
    const auto entry = ptx::entry_for(original, 86);
    CHECK(ptx::fat_binary_with(entry, ptx::text_in(entry)) == original);

    const std::string packed = cuda_file("zstd.fatbin");
    const std::string written = ptx::fat_binary_with(ptx::entry_for(packed, 86), "other text");
    CHECK(ptx::text_in(ptx::entry_for(written, 86)) == "other text");
}

TEST_CASE("an extract has one kernel, the constants that it reads, and no variable of its own") {
    const auto [text, constants, argument_sizes] =
        extract_from(cuda_file("kernels.ptx"), "variables");
    CHECK(constants == std::vector<std::string>{"scale"});
    CHECK(argument_sizes == std::vector<std::size_t>{8, 4});
    for (const char* name : {"counter", "table", "into", "seen", "unused_constant", "plain"})
        CHECK(std::ranges::count(ptx::tokenize(text), name, &ptx::Token::text) == 0);
    const auto kernels = ptx::rewrite(text, ptx::Form::cut).kernels;
    REQUIRE(kernels.size() == 1);
    CHECK(kernels.at("variables").obstacle.empty());
}

TEST_CASE("an extract knows its arguments' sizes, and copies no variable that could be written") {
    const auto extract = extract_from(
        ".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 __internal_n = 1;\n"
        ".entry k(.param .align 8 .b8 a[24], .param .u64 .ptr .shared .align 16 b, .param .s16 c) "
        "{\n"
        "red.global.add.u32 [__internal_n], 1; }",
        "k");
    CHECK(extract.argument_sizes == std::vector<std::size_t>{24, 8, 2});
    CHECK(extract.text.find("__internal_n") == std::string::npos);
}

TEST_CASE("a wait on a variable is still found once it has become an address") {
    for (const std::string load : {"ld.volatile.global", "ld.global"}) {
        const std::string module =
            ".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 flag;\n.entry k() {\n"
            ".reg .b32 %r; .reg .pred %p;\nagain: " +
            load + ".u32 %r, [flag]; setp.eq.u32 %p, %r, 0; @%p bra again; ret; }";
        CHECK(ptx::rewrite(extract_from(module, "k").text, ptx::Form::cut)
                  .kernels.at("k")
                  .facts.may_wait);
    }
}

TEST_CASE("a kernel is not extracted where it might not see the original's data") {
    const auto says = [](const std::string& refusal, const char* words) {
        return refusal.find(words) != std::string::npos;
    };
    CHECK(extracts_refusal(".global .texref t;", "ret;").empty());
    CHECK(says(extracts_refusal(".global .texref t;", "mov.u64 %d, t;"), "texture"));
    CHECK(says(extracts_refusal(".global .u32 g; .const .u64 c = generic(g);", "mov.u64 %d, c;"),
               "holds an address"));
    CHECK(says(extracts_refusal(".const .u32 c; .global .u64 g = c;", "mov.u64 %d, c;"),
               "address of a constant"));
    CHECK(
        says(extracts_refusal(".const .u32 c;", "cvta.const.u64 %d, c;"), "address of a constant"));
    CHECK(says(extracts_refusal(".global .u32 g;", "{ .reg .b32 g; }"), "one name twice"));
}

TEST_CASE("dropping line numbers from an extract drops no code") {
    CHECK(extracts_refusal("", ".loc 1 2 3, function_name .debug_str+4, inlined_at 1 5 6\nret;")
              .empty());
    for (const char* code : {"again:", "@%p", "{ }", "ret;"})
        CHECK(!extracts_refusal("", std::string(".loc 1 2 3 ") + code + "\nret;").empty());

    const std::string odd =
        ".version 8.0\n.target sm_90\n.address_size 64\n.global .u32 g;\n"
        ".entry k() {\nmov.loc %d, g;\n}\n";
    CHECK(extract_from(odd, "k").text.find("mov.loc %d, %") != std::string::npos);
}

TEST_CASE("the twins of extracts assemble") {
    const TemporaryFolder folder;
    const auto assemble = [&](const std::string& text) {
        return run(
            {{"ptxas", "-arch=sm_90", folder.write("twin.ptx", text), "-o", folder / "twin.bin"}});
    };
    const std::string module = cuda_file("kernels.ptx");
    if (!assemble(module).ok()) return report_skip("needs ptxas from CUDA 13 or later in PATH");
    const auto groups = GENERATE(ptx::Groups::whole, ptx::Groups::in_parts);
    for (const char* kernel : {"plain", "variables"}) {
        for (const auto form : {ptx::Form::cut, ptx::Form::pinned}) {
            const Outcome outcome =
                assemble(ptx::rewrite(extract_from(module, kernel).text, form, groups).text);
            INFO(kernel << ": " << outcome);
            CHECK(outcome.ok());
            CHECK(outcome.err.empty());
        }
    }
}

}  // namespace clsplit::test
