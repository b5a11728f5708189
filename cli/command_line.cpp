#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "config/error.hpp"

namespace clsplit::cli {
namespace {

using Words = std::span<const std::string>;

void declare(CLI::App& app, const Command& command) {
    app.footer(command.examples);
    for (const Parameter& parameter : command.parameters) {
        const bool is_switch = parameter.name.starts_with('-') && parameter.value_name.empty();
        if (is_switch) {
            app.add_flag(parameter.name)->description(parameter.help);
            continue;
        }
        CLI::Option* option = app.add_option(parameter.name)->description(parameter.help);
        option->type_name(parameter.value_name)->required(parameter.required);
        if (parameter.name.starts_with('-')) option->take_last();
    }
    if (command.takes_command)
        app.add_option("COMMAND")->description("The program and its arguments");
    for (const Command& sub : command.subcommands)
        declare(*app.add_subcommand(sub.name, sub.summary), sub);
}

template <class Named>
const Named& named_among(const std::vector<Named>& all, const std::string& name, const char* kind) {
    const auto found = std::ranges::find(all, name, &Named::name);
    if (found != all.end()) return *found;
    std::vector<std::string> known;
    for (const Named& one : all) {
        if (one.name.starts_with('-') == name.starts_with('-')) known.push_back(one.name);
    }
    throw config::Error(std::string("unknown ") + kind + ' ' + config::cited(name),
                        known.empty() ? "see --help" : config::suggest_among(name, known));
}

// How many of `words` are clsplit's own flags and their values. CLI11 would read on into the other
// program's flags, and suggests nothing for a misspelt one.
std::size_t length_of_flags(const Command& command, Words words) {
    std::size_t at = 0;
    for (; at < words.size() && words[at].starts_with('-') && words[at] != "--"; ++at) {
        const std::string& word = words[at];
        if (word == "-h" || word == "--help" || word == "--version") continue;
        const Parameter& flag =
            named_among(command.parameters, word.substr(0, word.find('=')), "flag");
        if (flag.value_name.empty() || word != flag.name) continue;
        if (++at == words.size() || words[at].starts_with("--"))
            throw config::Error(word + " needs a value", "see --help");
    }
    return at;
}

}  // namespace

std::optional<Request> read_command_line(const Command& root, Words words) {
    CLI::App top(root.summary, root.name);
    top.set_version_flag("--version", root.name + " " CLSPLIT_VERSION,
                         "Print the version and exit");
    top.get_formatter()->column_width(27);
    declare(top, root);

    Request request{&root, {}};
    CLI::App* app = &top;
    std::string typed = root.name;
    std::size_t own = 0;
    while (!request.command->action && own < words.size() && !words[own].starts_with('-')) {
        request.command = &named_among(request.command->subcommands, words[own++], "command");
        app = app->get_subcommand(request.command->name);
        typed += ' ' + request.command->name;
    }
    own += length_of_flags(*request.command, words.subspan(own));
    if (request.command->takes_command) {
        const bool marked = own < words.size() && words[own] == "--";
        const Words rest = words.subspan(marked ? own + 1 : own);
        request.arguments.command.assign(rest.begin(), rest.end());
        words = words.first(own);
    }

    try {
        top.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    } catch (const CLI::Success& answer) {
        top.exit(answer);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        throw config::Error(error.what(), "see " + typed + " --help");
    }
    if (!request.command->action) {
        std::cerr << top.help();
        throw config::Error("no command given", "choose one of those above");
    }
    for (const Parameter& parameter : request.command->parameters) {
        const auto& results = app->get_option(parameter.name)->results();
        if (!results.empty()) request.arguments.given[parameter.name] = results.back();
    }
    return request;
}

}  // namespace clsplit::cli
