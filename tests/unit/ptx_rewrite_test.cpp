#include "partition/twins/ptx/rewrite.hpp"

#include "partition/twins/ptx/parts.hpp"
#include "partition/twins/ptx/rows.hpp"
#include "tests/support/catch.hpp"

namespace clsplit::partition::ptx {
namespace {

std::string ptx_module(const std::string& body, const std::string& before = "",
                       const std::string& target = "sm_90") {
    return ".version 8.0\n.target " + target + "\n.address_size 64\n" + before +
           "\n.entry k(.param .u64 .ptr .global p) {\n.reg .b32 %r<9>; .reg .b64 %d<9>;\n" + body +
           "\nret;\n}\n";
}

std::string ptx_refusal(const std::string& text, Form form = Form::cut) {
    try {
        return rewrite(text, form).kernels.at("k").obstacle;
    } catch (const NoTwin& refusal) {
        return refusal.what();
    }
}

KernelFacts ptx_facts(const std::string& body) {
    return rewrite(ptx_module(body), Form::cut).kernels.at("k").facts;
}

bool ptx_has(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a piece's divisors are exact for every group's number") {
    const std::uint32_t count =
        GENERATE(1U, 2U, 3U, 7U, 641U, 65535U, 65536U, (1U << 30) + 1, (1U << 31) - 1);
    const Divisor by =
        row_for({.global = {count, 1, 1}, .local = {1, 1, 1}}, {0, 1}).piece.by_groups[0];
    constexpr std::uint32_t last = (1U << 31) - 1;
    for (const std::uint32_t number :
         {0U, count - 1, count, last / count * count - 1, last / count * count, last})
        CHECK((std::uint64_t{2} * number * by.factor) >> 32 >> by.shift == number / count);
}

TEST_CASE("PTX comments and strings are not code") {
    const std::string decoys =
        "// mov.u32 %r1, %ctaid.x; }\n/* .entry x( %envreg6 */ .pragma \"%ctaid.y;\";";
    const auto twin = rewrite(ptx_module(decoys + "mov.u32 %r1,%ctaid /**/ .z;") + '\0', Form::cut);
    CHECK(ptx_has(twin.text, "// mov.u32 %r1, %ctaid.x; }\n/* .entry x( %envreg6 */"));
    CHECK(ptx_has(twin.text, "\"%ctaid.y;\";mov.u32 %r1,%clsplit_grid2;"));
    CHECK(twin.kernels.size() == 1);
    CHECK(twin.kernels.at("k").own_arguments == 1);
}

TEST_CASE("a PTX helper is passed the grid values that it and its callees read, and no others") {
    const auto text =
        rewrite(ptx_module("call.uni outer; call.uni idle, ();",
                           ".func inner; .func idle() { ret; }\n"
                           ".func outer { call.uni inner, (); ret; }\n"
                           ".func inner { .reg .b32 %r; mov.b32 %r, %envreg7; ret; }"),
                Form::cut)
            .text;
    CHECK(ptx_has(text, ".func inner(.param .b32 clsplit_given4);"));
    CHECK(ptx_has(text, ".func outer(.param .b32 clsplit_given4) {"));
    CHECK(ptx_has(text, "call.uni inner, (%clsplit_grid4);"));
    CHECK(ptx_has(text, "call.uni outer, (%clsplit_grid4); call.uni idle, ();"));
}

TEST_CASE("a PTX function that is not understood refuses only the kernels that reach it") {
    const std::string others =
        ".entry c() .reqnctapercluster 2 {} .entry p() .pragma \"x\"; { { ret; } }\n"
        ".func f { t: .callprototype _ (); ret; } .entry calls() { call.uni f; }";
    const auto kernels = rewrite(ptx_module("", others), Form::cut).kernels;
    CHECK(kernels.at("k").obstacle.empty());
    CHECK(ptx_has(kernels.at("c").obstacle, ".reqnctapercluster"));
    CHECK(ptx_has(kernels.at("p").obstacle, ".pragma"));
    CHECK(ptx_has(kernels.at("calls").obstacle, "`f`"));
}

TEST_CASE("PTX that is not fully understood gets no twin") {
    CHECK(ptx_refusal(ptx_module("")).empty());
    CHECK(ptx_has(ptx_refusal("BC\xC0\xDE"), "not PTX"));
    CHECK(ptx_has(ptx_refusal(""), "not PTX"));
    CHECK(ptx_has(ptx_refusal(ptx_module("mov.u32 %r1, %clusterid.x;")), "%clusterid"));
    CHECK(ptx_has(ptx_refusal(ptx_module("mov.u32 %r1, %envreg12;")), "%envreg12"));
    CHECK(ptx_has(ptx_refusal(ptx_module("mov.v4.u32 {%r1,%r2,%r3,%r4}, %ctaid;")), "%ctaid"));
    CHECK(ptx_has(ptx_refusal(ptx_module("griddepcontrol.wait;")), "griddepcontrol"));
    CHECK(ptx_has(ptx_refusal(ptx_module("call.uni far;", ".extern .func far;")), "far"));
    CHECK(ptx_has(ptx_refusal(ptx_module("call %d1, (), proto;")), "call"));
    CHECK(ptx_has(ptx_refusal(ptx_module("mov.u64 %d1, f;", ".func f { ret; }")), "`f`"));
    CHECK(ptx_has(ptx_refusal(ptx_module("", ".alias a, b;")), ".alias"));
    CHECK(ptx_has(ptx_refusal(ptx_module(".loc 1 2 3 mov.u32 %r1, %ctaid.x;")), ".loc"));
    CHECK(ptx_has(ptx_refusal(ptx_module("{")), "ends too soon"));
}

TEST_CASE("pinning needs PTX for sm_35") {
    CHECK(ptx_has(ptx_refusal(ptx_module("", "", "sm_30"), Form::pinned), "too old"));
    CHECK(ptx_refusal(ptx_module("", "", "sm_30"), Form::cut).empty());
    CHECK(ptx_refusal(ptx_module("", "", "sm_120a, texmode_independent"), Form::pinned).empty());
}

TEST_CASE("a block has parts only if its threads work alone") {
    const auto alone = [](const std::string& body, const std::string& before = "") {
        return threads_work_alone(Module(ptx_module(body, before)));
    };
    CHECK(alone("mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.x; atom.global.inc.u32 %r3, [%d1], 9;"));
    CHECK(alone("shfl.sync.bfly.b32 %r1, %r2, 1, 31, -1;"));
    for (const char* body :
         {"bar.sync 0;", "barrier.sync 1, 64;", "membar.gl;", "fence.sc.gpu;", ".shared .u32 s;",
          "atom.global.cta.add.u32 %r1, [%d1], 1;", "mov.u32 %r1, %smid;", "mov.u32 %r1, %warpid;",
          "mov.v4.u32 {%r1, %r2, %r3, %r4}, %tid;"}) {
        INFO(body);
        CHECK_FALSE(alone(body));
    }
    CHECK_FALSE(alone("call f;", ".func f { bar.sync 0; ret; }"));
    CHECK_FALSE(alone("", ".entry fixed .reqntid 512 { ret; }"));
}

TEST_CASE("a twin in parts works out a thread's place along x, and a whole one reads it") {
    const std::string module =
        ptx_module("mov.u32 %r1, %tid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.y;");
    CHECK(ptx_has(rewrite(module, Form::cut, Groups::in_parts).text,
                  "%r1, %clsplit_grid6; mov.u32 %r2, %clsplit_grid7; mov.u32 %r3, %tid.y;"));
    CHECK(ptx_has(rewrite(module, Form::cut).text, "%r1, %tid.x; mov.u32 %r2, %ntid.x;"));
}

TEST_CASE("a register of the program's does not hide a special one of the same name") {
    CHECK(ptx_has(
        rewrite(ptx_module(".reg .b32 %ctaid<3>; mov.u32 %ctaid0, %ctaid.x;"), Form::cut).text,
        "%ctaid0, %clsplit_grid0;"));
    CHECK(ptx_has(ptx_refusal(ptx_module("{ .reg .b32 %ctaid; } mov.u32 %r1, %ctaid.x;")),
                  "`%ctaid`"));
    CHECK(ptx_has(ptx_refusal(ptx_module(".reg .b32 %gridid<2>; mov.u32 %r1, %gridid;")),
                  "`%gridid`"));
}

TEST_CASE("parts are whole warps of a block with one dimension") {
    const auto parts = [](std::size_t x, std::size_t y, std::size_t blocks) {
        return parts_of_a_block(
            {.dimensions = 3, .global = {x * blocks, y, 1}, .local = {x, y, 1}, .has_local = true});
    };
    CHECK(parts(1024, 1, 9) == 4);
    CHECK(parts(640, 1, 9) == 2);
    CHECK(parts(544, 1, 9) == 1);
    CHECK(parts(256, 1, 9) == 1);
    CHECK(parts(512, 2, 9) == 1);
    CHECK(parts(1024, 1, 1U << 29) == 2);
}

TEST_CASE("a pinned twin adds local memory only to a kernel that has none") {
    const auto adds = [](const std::string& body) {
        return ptx_has(rewrite(ptx_module(body), Form::pinned).text, ".shared .u32 clsplit_");
    };
    CHECK(adds(""));
    CHECK_FALSE(adds(".shared .b8 tile[49152]; st.shared.u32 [tile], 1;"));
}

TEST_CASE("what one PTX kernel does costs no other its twin") {
    const auto kernels =
        rewrite(ptx_module("",
                           ".global .u32 v; .const .u64 to_v = v;\n"
                           ".func f { .reg .b32 %r; ld.global.u32 %r, [v]; }\n"
                           ".entry helped { call.uni f; }\n"
                           ".entry pointed { .reg .b64 %d; ld.const.u64 %d, [to_v]; }\n"
                           ".entry odd { griddepcontrol.wait; }"),
                Form::cut)
            .kernels;
    CHECK(kernels.at("k").obstacle.empty());
    CHECK(ptx_has(kernels.at("helped").obstacle, "program-scope variables"));
    CHECK(ptx_has(kernels.at("pointed").obstacle, "program-scope variables"));
    CHECK(ptx_has(kernels.at("odd").obstacle, "griddepcontrol"));
}

TEST_CASE("only ordering of global memory synchronises a PTX kernel") {
    CHECK(ptx_facts("atom.add.u32 %r1, [%d1], 1;").synchronises);
    CHECK(ptx_facts("ld.acquire.gpu.global.u32 %r1, [%d1];").synchronises);
    CHECK_FALSE(ptx_facts("atom.shared.add.u32 %r1, [%d1], 1;").synchronises);
    CHECK_FALSE(ptx_facts("ld.volatile.shared::cta.u32 %r1, [%d1];").synchronises);
}

TEST_CASE("a PTX loop may wait however it is laid out") {
    const auto waits = [](const std::string& body) {
        return ptx_facts(".reg .pred %p<3>;" + body).may_wait;
    };
    const std::string poll = "ld.volatile.global.u32 %r1, [%d1]; setp.eq.u32 %p1, %r1, 0;";
    CHECK(waits("a:" + poll + "@%p1 bra a;"));
    CHECK(waits("a:" + poll + "@!%p1 ret; bra a;"));
    CHECK(waits("bra b; a: @!%p1 bra c; b:" + poll + "bra a; c:"));
    CHECK(waits("{ a: bra b; b: } { a:" + poll + "@%p1 bra a; }"));
    CHECK(waits("o: @%p2 bra b; a:" + poll + "@!%p1 bra c; b: bra a; c: @%p0 bra o;"));
    // A branch back to code that was moved out of line is no loop.
    CHECK_FALSE(waits("bra b; a: ret; b:" + poll + "@%p1 bra a;"));
}

TEST_CASE("arithmetic that resembles a global id still depends on the local size") {
    const auto sees = [](const std::string& arithmetic) {
        return ptx_facts("mov.u32 %r1, %ctaid.x; mov.u32 %r2, %ntid.x; mov.u32 %r3, %tid.x;" +
                         arithmetic + "st.global.u32 [%d1], %r8;")
            .sees_local_size;
    };
    CHECK_FALSE(sees("mad.lo.s32 %r8, %r1, %r2, %r3;"));
    CHECK_FALSE(sees("add.s32 %r4, %r3, %r7; mad.lo.s32 %r8, %r2, %r1, %r4;"));
    CHECK(sees("mad.lo.s32 %r8, %r1, 256, %r3;"));
    CHECK(sees("mul.lo.s32 %r8, %r1, %r2;"));
    CHECK(sees("mov.u32 %r4, %tid.y; mad.lo.s32 %r8, %r1, %r2, %r4;"));
    CHECK(sees("and.b32 %r8, %r3, 1;"));
    CHECK(sees("shl.b32 %r8, %r3, 31;"));
    CHECK(sees("shl.b32 %r8, %r3, 0x2;"));
    CHECK(sees("shl.b32 %r8, %r3, %r7;"));
    CHECK(sees("mov.u32 %r8, %laneid;"));
    CHECK(sees("again: st.global.u32 [%d1], %r4; mov.u32 %r4, %r3; bra again;"));
    CHECK(sees("mov.u32 %r4, 0; @%r0 mov.u32 %r4, %r3; mad.lo.s32 %r8, %r1, %r2, %r4;"));
}

}  // namespace clsplit::partition::ptx
