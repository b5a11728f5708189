#include "config/toml.hpp"

#include <algorithm>

#include "config/toml_library.hpp"
#include "config/toml_text.hpp"
#include "config/values.hpp"
#include "os/text.hpp"

namespace clsplit::config {
namespace {

Position position_in(const std::string& file, const toml::source_region& region) {
    return {file, region.begin.line, region.begin.column};
}

toml::table parse_document(std::string_view text, const std::string& file) {
    refuse_unparsable(text, file);
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        throw syntax_error(text, error.description(), position_in(file, error.source()));
    }
}

// A value as a flag would give it, so that one parser serves both.
std::string flag_text(const toml::node& node, const Position& position) {
    if (const auto* text = node.as_string()) return text->get();
    if (const auto* whole = node.as_integer()) return std::to_string(whole->get());
    if (const auto* real = node.as_floating_point()) return os::number_text(real->get());
    if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
    const auto* list = node.as_array();
    if (list == nullptr)
        throw Error("a table or a date cannot stand here", "write a number or text in quotes",
                    position);

    std::vector<std::string> items;
    for (const toml::node& item : *list) {
        items.push_back(flag_text(item, position));
        if (items.back().find(',') != std::string::npos) {
            throw Error("the comma in " + cited(items.back()) + " is ambiguous",
                        "write decimals with a point, and each slice as an item of its own",
                        position);
        }
    }
    return '[' + os::joined(items, ", ") + ']';
}

// The keys that `kind` of rule has besides the options.
std::vector<std::string> keys_of_its_own(Rule::Kind kind) {
    if (kind == Rule::Kind::device) return {"match"};
    if (kind == Rule::Kind::app) return {"match", "boinc_project", "boinc_app"};
    return {"device", "app"};
}

[[noreturn]] void refuse_key(const std::string& key, Rule::Kind kind, const Position& position) {
    const std::string cause = "unknown key " + cited(key);
    if (key == "match") throw Error(cause, "put it under [[device]] or [[app]]", position);
    if (key == "boinc_project" || key == "boinc_app")
        throw Error(cause, "put it under [[app]]", position);
    std::vector<std::string> known = option_keys();
    for (std::string& own : keys_of_its_own(kind)) known.push_back(std::move(own));
    throw Error(cause, suggest_among(key, known), position);
}

void read_pattern(Rule& rule, const std::string& key, const toml::node& node) {
    const std::string pattern(os::trimmed(node.value_or(std::string_view())));
    if (pattern.empty()) {
        throw Error(key + " needs one pattern", R"(write it in quotes, such as "*name*")",
                    position_in(rule.position.source, node.source()));
    }
    (key == "match"       ? rule.match
     : key == "boinc_app" ? rule.boinc_app
                          : rule.boinc_project) = pattern;
}

void read_option(Rule& rule, const Option& option, const toml::node& node) {
    const Position position = position_in(rule.position.source, node.source());
    if (option.kind == Option::Kind::global && rule.kind != Rule::Kind::top_level) {
        throw Error(std::string(option.key) + " cannot be in a rule",
                    "move it above the first [[device]] or [[app]]", position);
    }
    const Assignment& added =
        rule.assignments.emplace_back(option, flag_text(node, position), position);
    if (rule.kind == Rule::Kind::app && option.key == "compute_units" &&
        (node.is_array() || parse_units(added.value).size() > 1)) {
        throw Error("an [[app]] rule takes no list, as it cannot change how many devices there are",
                    "write one size here, and the list in a [[device]] rule", position);
    }
}

Rule read_rule(const toml::table& table, Rule::Kind kind, const std::string& file) {
    // A table comes sorted by key, but the mistake to report is the first in the file.
    std::vector<const toml::key*> keys;
    for (const auto& [key, node] : table) keys.push_back(&key);
    std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });

    Rule rule{kind, position_in(file, table.source())};
    const std::vector<std::string> own = keys_of_its_own(kind);
    for (const toml::key* key : keys) {
        const std::string name(key->str());
        if (const Option* option = find_option(name)) {
            read_option(rule, *option, *table.get(name));
        } else if (std::ranges::find(own, name) == own.end()) {
            refuse_key(name, kind, position_in(file, key->source()));
        } else if (kind != Rule::Kind::top_level) {
            read_pattern(rule, name, *table.get(name));
        }
    }
    const bool selects = !(rule.match + rule.boinc_project + rule.boinc_app).empty();
    if (kind != Rule::Kind::top_level && !selects) {
        throw Error("this rule does not say what it is for", "add " + os::joined(own, " or "),
                    rule.position);
    }
    return rule;
}

void read_rules(const toml::table& document, const std::string& name, Rule::Kind kind,
                const std::string& file, std::vector<Rule>& rules) {
    const toml::node* node = document.get(name);
    if (node == nullptr) return;
    if (!node->is_array_of_tables()) {
        throw Error(name + " is not written as a rule",
                    "start each with a line [[" + name + "]], in double brackets",
                    position_in(file, node->source()));
    }
    for (const toml::node& table : *node->as_array())
        rules.push_back(read_rule(*table.as_table(), kind, file));
}

}  // namespace

std::vector<Rule> parse_rules(std::string_view text, const std::string& file_name) {
    const toml::table document = parse_document(text, file_name);
    std::vector<Rule> rules{read_rule(document, Rule::Kind::top_level, file_name)};
    read_rules(document, "device", Rule::Kind::device, file_name, rules);
    read_rules(document, "app", Rule::Kind::app, file_name, rules);
    return rules;
}

std::string with_assignment(std::string_view text, const std::string& file_name,
                            const Assignment& assignment) {
    const toml::table document = parse_document(text, file_name);
    if (const toml::node* old = document.get(assignment.option->key)) {
        const toml::source_region& region = old->source();
        const auto begin = offset_of(text, region.begin.line, region.begin.column);
        const auto end = offset_of(text, region.end.line, region.end.column);
        return std::string(text).replace(begin, end - begin, toml_literal(assignment.value));
    }

    unsigned last_value_line = 0;
    for (const auto& [key, node] : document) {
        if (find_option(key.str()) != nullptr)
            last_value_line = std::max<unsigned>(last_value_line, node.source().end.line);
    }
    return with_top_level_line(
        text, std::string(assignment.option->key) + " = " + toml_literal(assignment.value),
        last_value_line);
}

}  // namespace clsplit::config
