#include "partition/twins/ptx/usage.hpp"

#include <algorithm>
#include <unordered_set>

#include "partition/twins/ptx/local_size.hpp"

namespace clsplit::partition::ptx {
namespace {

constexpr std::string_view plain_opcodes =
    "add xor mov ld st shf and or not sub mul mad fma shl shr cvt cvta setp selp bra ret call lop3 "
    "prmt addc subc madc mul24 mad24 sad div rem abs neg min max popc clz bfind fns brev bfe bfi "
    "bmsk szext dp4a dp2a testp copysign rcp sqrt rsqrt sin cos lg2 ex2 tanh set slct cnot ldu "
    "prefetch prefetchu isspacep istypep createpolicy tex tld4 txq suld sust suq brx exit trap "
    "brkpt nanosleep vadd vadd2 vadd4 vsub vsub2 vsub4 vmad vavrg2 vavrg4 vabsdiff vabsdiff2 "
    "vabsdiff4 vmin vmin2 vmin4 vmax vmax2 vmax4 vshl vshr vset vset2 vset4";
// These act across a group or a warp.
constexpr std::string_view collective_opcodes =
    "bar barrier shfl vote match activemask redux mma wmma ldmatrix stmatrix movmatrix";
constexpr std::string_view ordering_opcodes = "atom red sured membar fence";

// Special registers that mean in a piece what they mean in the whole launch.
constexpr std::string_view unchanged_registers =
    "%tid %ntid %envreg0 %envreg1 %envreg2 %envreg3 %envreg4 %envreg5 %envreg9 %laneid %warpid "
    "%nwarpid %smid %nsmid %lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt %clock "
    "%clock_hi %clock64 %globaltimer %globaltimer_lo %globaltimer_hi";

// The compiler puts strings and its own tables in global memory, and never writes to them.
bool is_program_variable(const Variable& variable) {
    if (!holds(variable.qualifiers, ".global") || holds(variable.qualifiers, ".samplerref")) {
        return false;
    }
    constexpr std::array<std::string_view, 6> compilers_own{
        "_$_", "$str", "__cudart_", "__internal_", "__const_$_", "switch_$_table"};
    return std::ranges::none_of(compilers_own,
                                [&](auto prefix) { return variable.name.starts_with(prefix); });
}

// `operands` starts at a name.
std::optional<GridRead> grid_read(Tokens operands, Groups groups) {
    const Token& name = operands.front();
    if (name == "%envreg6" || name == "%envreg7" || name == "%envreg8") {
        return GridRead{static_cast<std::size_t>(name.text.back() - '6') + 3, operands.first(1)};
    }
    if (groups == Groups::in_parts && among("%tid %ntid", name.text) && operands.size() >= 2 &&
        operands[1] == ".x") {
        return GridRead{name == "%tid" ? 6U : 7U, operands.first(2)};
    }
    if (!among("%ctaid %nctaid", name.text) || operands.size() < 2 ||
        !among(".x .y .z", operands[1].text)) {
        return std::nullopt;
    }
    const auto dimension = static_cast<std::size_t>(operands[1].text.back() - 'x');
    return GridRead{dimension + (name == "%ctaid" ? 0 : 3), operands.first(2)};
}

std::optional<Call> direct_call(const Instruction& instruction) {
    auto parts = split_at_commas(instruction.operands);
    if (!parts.empty() && holds(parts.front(), "(")) parts.erase(parts.begin());
    const bool direct = !parts.empty() && parts.size() <= 2 && parts.front().size() == 1 &&
                        (parts.size() == 1 || (parts[1].size() >= 2 && parts[1].front() == "("));
    if (!direct) return std::nullopt;
    return Call{&instruction, parts.front().front().text, parts.size() == 2 ? parts[1] : Tokens()};
}

class FunctionScan {
public:
    FunctionScan(const Module& module, const Function& function,
                 const std::set<std::string_view>& variables, Groups groups)
        : variables_(variables), groups_(groups) {
        for (const auto* list : {&module.variables, &function.parameters, &function.variables}) {
            for (const Variable& variable : *list) {
                (holds(variable.initializer, "<") ? families_ : declared_).insert(variable.name);
                if (holds(variable.qualifiers, ".shared")) shared_.insert(variable.name);
            }
        }
        for (const Function& other : module.functions) functions_.insert(other.name);
        for (const Instruction& instruction : function.instructions) scan(instruction);
        usage.facts.sees_local_size |= !usage.shared_variables.empty() ||
                                       !function.attributes.empty() || sees_local_size(function);
        usage.facts.synchronises = usage.access.orders;
    }

    Usage usage;

private:
    void scan(const Instruction& instruction) {
        if (!among(plain_opcodes, instruction.opcode)) {
            if (among(collective_opcodes, instruction.opcode)) {
                usage.facts.sees_local_size = true;
            } else if (!among(ordering_opcodes, instruction.opcode)) {
                usage.obstacle = unknown_use(instruction.opcode);
            }
        }
        usage.access |= shared_access(instruction);
        if (instruction.opcode == "call") {
            const auto call = direct_call(instruction);
            if (!call) {
                usage.obstacle = unknown_use("call");
                return;
            }
            usage.calls.push_back(*call);
            for (const Token& argument : call->arguments) scan_variable(argument.text);
            return;
        }
        for (Tokens rest = instruction.operands; !rest.empty(); rest = rest.subspan(1)) {
            if (rest.front().kind == Token::Kind::name) scan_name(rest);
        }
    }

    void scan_variable(std::string_view name) {
        if (variables_.contains(name)) usage.obstacle = "it uses program-scope variables";
    }

    void scan_name(Tokens operands) {
        const std::string_view name = operands.front().text;
        scan_variable(name);
        if (shared_.contains(name)) usage.shared_variables.insert(name);
        // `.reg .b32 %r<9>` declares %r0 to %r8.
        const auto family = name.substr(0, name.find_last_not_of("0123456789") + 1);
        const auto read = grid_read(operands, groups_);
        if (declared_.contains(name) || (family != name && families_.contains(family))) {
            // It hides the special register, but perhaps only in another scope.
            if (read) usage.obstacle = unknown_use(name);
        } else if (read) {
            usage.reads.push_back(*read);
            usage.values.set(read->value);
        } else if (name.front() == '%' ? !among(unchanged_registers, name)
                                       : functions_.contains(name)) {
            usage.obstacle = unknown_use(name);
        }
    }

    const std::set<std::string_view>& variables_;
    const Groups groups_;
    std::unordered_set<std::string_view> declared_, families_;
    std::unordered_set<std::string_view> shared_;
    std::unordered_set<std::string_view> functions_;
};

// Whether `caller` gained anything.
bool inherit(Usage& caller, const Usage& callee) {
    const auto state = [&] {
        return std::tuple(caller.values, caller.facts, caller.access,
                          caller.shared_variables.size(), caller.obstacle.empty());
    };
    const auto before = state();
    caller.values |= callee.values;
    caller.facts |= callee.facts;
    caller.access |= callee.access;
    for (const auto name : callee.shared_variables) caller.shared_variables.insert(name);
    if (caller.obstacle.empty()) caller.obstacle = callee.obstacle;
    return before != state();
}

void inherit_from_callees(std::map<std::string_view, Usage>& usages) {
    for (bool grew = true; grew;) {
        grew = false;
        for (auto& [name, usage] : usages) {
            for (const Call& call : usage.calls) {
                if (const auto callee = usages.find(call.callee); callee != usages.end()) {
                    grew |= inherit(usage, callee->second);
                } else if (call.callee != "vprintf" && usage.obstacle.empty()) {
                    usage.obstacle = unknown_use(call.callee);
                    grew = true;
                }
            }
        }
    }
}

}  // namespace

std::string unknown_use(std::string_view name) {
    return "its PTX uses `" + std::string(name.substr(0, 40)) + "`, which clsplit cannot rewrite";
}

std::set<std::string_view> program_variables(const Module& module) {
    std::set<std::string_view> names;
    const auto points_to_one = [&](const Token& token) { return names.contains(token.text); };
    // A variable is declared before any initializer that names it.
    const auto search = [&](const std::vector<Variable>& variables) {
        for (const Variable& variable : variables) {
            if (is_program_variable(variable) ||
                std::ranges::any_of(variable.initializer, points_to_one)) {
                names.insert(variable.name);
            }
        }
    };
    search(module.variables);
    for (const Function& function : module.functions) search(function.variables);
    return names;
}

std::map<std::string_view, Usage> find_usage(const Module& module, Groups groups) {
    const auto variables = program_variables(module);
    std::map<std::string_view, Usage> usages;
    for (const Function& function : module.functions) {
        if (function.code == nullptr) continue;
        if (!usages.emplace(function.name, FunctionScan(module, function, variables, groups).usage)
                 .second) {
            throw NoTwin("its PTX defines a function twice");
        }
    }
    inherit_from_callees(usages);

    // A loop is judged with what its calls do, and the callers inherit the result.
    for (const Function& function : module.functions) {
        if (function.code == nullptr) continue;
        Usage& usage = usages.at(function.name);
        CalledAccess calls;
        for (const Call& call : usage.calls) {
            const auto callee = usages.find(call.callee);
            if (callee != usages.end()) calls[call.instruction] = callee->second.access;
        }
        usage.facts.may_wait = may_wait(function, calls);
    }
    inherit_from_callees(usages);
    return usages;
}

}  // namespace clsplit::partition::ptx
