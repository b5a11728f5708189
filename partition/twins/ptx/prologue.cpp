#include "partition/twins/ptx/prologue.hpp"

#include <cstddef>

namespace clsplit::partition::ptx {
namespace {

// Some 2 us. PTX for an older GPU cannot sleep, and raising its target would change its meaning.
std::string_view nap(const Module& module) {
    if (module.architecture >= 70 && module.isa_version >= 63) return "nanosleep.u32 2000;";
    return R"(mov.u32 %$start, %clock;
$nap:
	mov.u32 %$a, %clock;
	sub.u32 %$a, %$a, %$start;
	setp.lt.u32 %$p, %$a, 4000;
	@%$p bra $nap;)";
}

// The text below writes $ for name_prefix, # for the width of an address, and ~ for a nap.
std::string expanded(std::string_view text, const Module& module) {
    std::string result;
    for (const char c : text) {
        if (c == '$') {
            result += name_prefix;
        } else if (c == '#') {
            result += std::to_string(module.address_bits);
        } else if (c == '~') {
            result += expanded(nap(module), module);
        } else {
            result += c;
        }
    }
    return result;
}

static_assert(offsetof(Piece, groups) == 4 && offsetof(Piece, count) == 16 &&
              offsetof(Piece, lowest_sm) == 20 && offsetof(Piece, highest_sm) == 24 &&
              offsetof(Piece, tickets_index) == 28 && offsetof(Piece, quota) == 32 &&
              offsetof(Piece, serial) == 36 && offsetof(Piece, by_groups) == 40 &&
              offsetof(Piece, part_bits) == 56 && sizeof(Divisor) == 8 &&
              offsetof(PinBoard, tickets) == 2048 && sizeof(PinBoard::Tickets) == 8);

constexpr std::string_view declarations = R"(
	.reg .b32 %$grid<6>, %$place, %$a, %$b;
	.reg .pred %$p;
	ld.param.u32 %$grid3, [$piece+4];
	ld.param.u32 %$grid4, [$piece+8];
	ld.param.u32 %$grid5, [$piece+12];
)";

constexpr std::string_view place_by_number = R"(
	mov.u32 %$place, %ctaid.x;
)";

// Each group of the launch draws exactly one ticket, so the last draw wraps the counter to zero. A
// ticket below the piece's count is a group's work, whoever draws it: none can be lost. A group on
// a forbidden SM holds its place, and so keeps further groups off that SM, until the work is all
// drawn. It reads %smid afresh because preemption can move it.
//
// If another kernel holds the allowed SMs and waits for this one, nothing would ever be drawn. So
// the sleepers open the piece to every SM: after some 15 ms when no group has reached an allowed
// SM, else after several seconds without a draw, which long groups can also cause.
//
// With less work than would fill the allowed SMs, a free race gives some of them several times
// their part. So a group that arrives after its SM's quota holds back for some 15 us. Nothing but
// speed depends on this.
constexpr std::string_view place_by_ticket = R"(
	.reg .b32 %$count, %$drawn, %$open, %$seen, %$polls, %$start, %$quota;
	.reg .b64 %$arrivals;
	.reg .b# %$board, %$state, %$offset;
	ld.param.u32 %$count, [$piece+16];
	mov.u32 %$a, %tid.x;
	mov.u32 %$b, %tid.y;
	or.b32 %$a, %$a, %$b;
	mov.u32 %$b, %tid.z;
	or.b32 %$a, %$a, %$b;
	setp.ne.u32 %$p, %$a, 0;
	@%$p bra $share;

	ld.param.u# %$board, [$pin_board];
	ld.param.u32 %$a, [$piece+28];
	cvt.u#.u32 %$offset, %$a;
	mad.lo.u# %$state, %$offset, 8, %$board;
	add.u# %$state, %$state, 2048;
	mov.u32 %$seen, 0;
	mov.u32 %$polls, 0;
$poll:
	mov.u32 %$a, %smid;
	ld.param.u32 %$b, [$piece+20];
	setp.ge.u32 %$p, %$a, %$b;
	ld.param.u32 %$b, [$piece+24];
	setp.le.and.u32 %$p, %$a, %$b, %$p;
	@%$p bra $allowed;
	ld.volatile.global.v2.u32 {%$drawn, %$open}, [%$state];
	setp.ge.u32 %$p, %$drawn, %$count;
	setp.ne.or.u32 %$p, %$open, 0, %$p;
	@%$p bra $draw;
	~
	add.u32 %$polls, %$polls, 1;
	setp.eq.u32 %$p, %$drawn, %$seen;
	selp.u32 %$polls, %$polls, 0, %$p;
	mov.u32 %$seen, %$drawn;
	setp.eq.u32 %$p, %$drawn, 0;
	selp.u32 %$a, 6000, 3000000, %$p;
	setp.lt.u32 %$p, %$polls, %$a;
	@%$p bra $poll;
	st.volatile.global.u32 [%$state+4], 1;
	membar.gl;
	bra $draw;

$allowed:
	ld.param.u32 %$quota, [$piece+32];
	setp.eq.u32 %$p, %$quota, 0;
	@%$p bra $draw;
	and.b32 %$a, %$a, 255;
	cvt.u#.u32 %$offset, %$a;
	mad.lo.u# %$offset, %$offset, 8, %$board;
	ld.param.u32 %$b, [$piece+36];
	cvt.u64.u32 %$arrivals, %$b;
	shl.b64 %$arrivals, %$arrivals, 32;
	red.global.max.u64 [%$offset], %$arrivals;
	atom.global.add.u64 %$arrivals, [%$offset], 1;
	cvt.u32.u64 %$a, %$arrivals;
	setp.lt.u32 %$p, %$a, %$quota;
	@%$p bra $draw;
	mov.u32 %$start, %clock;
$hold_back:
	ld.volatile.global.u32 %$drawn, [%$state];
	mov.u32 %$a, %clock;
	sub.u32 %$a, %$a, %$start;
	setp.lt.u32 %$p, %$a, 30000;
	setp.lt.and.u32 %$p, %$drawn, %$count, %$p;
	@%$p bra $hold_back;

$draw:
	mov.u32 %$a, %nctaid.x;
	sub.u32 %$a, %$a, 1;
	atom.global.inc.u32 %$place, [%$state], %$a;
	setp.eq.u32 %$p, %$place, %$a;
	@%$p st.volatile.global.u32 [%$state+4], 0;
	st.volatile.shared.u32 [%$slot], %$place;
$share:
	bar.sync 0;
	ld.volatile.shared.u32 %$place, [%$slot];
	setp.ge.u32 %$p, %$place, %$count;
	@%$p ret;
)";

// The assembler spreads a kernel's sums over the SM's pipes by the mix of all its instructions. A
// real division's 20 tipped that in the kernel's own loop, which lost 14% (H200, driver 580).
constexpr std::string_view group_from_place = R"(
	ld.param.u32 %$a, [$piece];
	add.u32 %$grid0, %$a, %$place;
	add.u32 %$a, %$grid0, %$grid0;
	ld.param.u32 %$b, [$piece+40];
	mul.hi.u32 %$a, %$a, %$b;
	ld.param.u32 %$b, [$piece+44];
	shr.u32 %$grid1, %$a, %$b;
	mul.lo.u32 %$a, %$grid1, %$grid3;
	sub.u32 %$grid0, %$grid0, %$a;
	add.u32 %$a, %$grid1, %$grid1;
	ld.param.u32 %$b, [$piece+48];
	mul.hi.u32 %$a, %$a, %$b;
	ld.param.u32 %$b, [$piece+52];
	shr.u32 %$grid2, %$a, %$b;
	mul.lo.u32 %$a, %$grid2, %$grid4;
	sub.u32 %$grid1, %$grid1, %$a;
	)";

constexpr std::string_view group_from_part = R"(.reg .b32 %$grid6, %$grid7, %$bits;
	ld.param.u32 %$bits, [$piece+56];
	mov.u32 %$a, %$grid0;
	shr.u32 %$grid0, %$grid0, %$bits;
	shr.u32 %$grid3, %$grid3, %$bits;
	shl.b32 %$b, %$grid0, %$bits;
	sub.u32 %$a, %$a, %$b;
	mov.u32 %$b, %ntid.x;
	shl.b32 %$grid7, %$b, %$bits;
	mov.u32 %$grid6, %tid.x;
	mad.lo.u32 %$grid6, %$a, %$b, %$grid6;
	)";

// Code that puts the address of some of the kernel's own local memory in %slot. That memory has no
// value yet, and borrowing it leaves room for a kernel that uses all there is.
std::optional<std::string> borrowed_slot(const Module& module, const Function& kernel,
                                         const Usage& usage) {
    for (const Variable& parameter : kernel.parameters) {
        if (!holds(parameter.qualifiers, ".shared")) continue;
        return expanded("\tld.param.u# %$slot, [", module) + std::string(parameter.name) + "];\n";
    }
    for (const auto* list : {&kernel.variables, &module.variables}) {
        for (const Variable& variable : *list) {
            const bool declared_in_time = variable.name.data() < kernel.code->text.data();
            // CUDA's dynamic memory has no bounds, and a launch may ask for none of it.
            const bool unsized = variable.initializer.size() >= 2 && variable.initializer[1] == "]";
            if (!declared_in_time || unsized || !usage.shared_variables.contains(variable.name))
                continue;
            return expanded("\tmov.u# %$slot, ", module) + std::string(variable.name) + ";\n";
        }
    }
    return std::nullopt;
}

std::string ticket_code(const Module& module, const Function& kernel, const Usage& usage) {
    const std::string slot = expanded("\t.reg .b# %$slot;\n", module);
    const std::string draw = expanded(place_by_ticket, module);
    if (const auto borrowed = borrowed_slot(module, kernel, usage)) {
        return slot + *borrowed + expanded("\tand.b# %$slot, %$slot, -4;\n", module) + draw +
               "\tbar.sync 0;\n";
    }
    return slot + expanded("\t.shared .u32 $ticket;\n\tmov.u# %$slot, $ticket;\n", module) + draw;
}

}  // namespace

std::string grid_register(std::size_t value) {
    return '%' + std::string(name_prefix) + "grid" + std::to_string(value);
}

std::string grid_parameter(std::size_t value) {
    return std::string(name_prefix) + "given" + std::to_string(value);
}

std::string kernel_parameters(const Module& module, Form form) {
    // Next to the kernel's last argument, the assembler would load the two as one.
    std::string text = ".param .align 8 .b8 $piece[" + std::to_string(sizeof(Piece)) + "]";
    if (form == Form::pinned) text += ",\n\t.param .u# .ptr .global .align 8 $pin_board";
    return expanded(text, module);
}

std::string kernel_prologue(const Module& module, const Function& kernel, const Usage& usage,
                            Form form, Groups groups) {
    return expanded(declarations, module) +
           (form == Form::pinned ? ticket_code(module, kernel, usage)
                                 : expanded(place_by_number, module)) +
           expanded(group_from_place, module) +
           (groups == Groups::in_parts ? expanded(group_from_part, module) : "");
}

std::string helper_prologue(GridValues values) {
    std::string text;
    for (std::size_t value = 0; value < values.size(); ++value) {
        if (!values[value]) continue;
        text += ".reg .b32 " + grid_register(value) + ";\n\t";
        text += "ld.param.u32 " + grid_register(value) + ", [" + grid_parameter(value) + "];\n\t";
    }
    return text;
}

}  // namespace clsplit::partition::ptx
