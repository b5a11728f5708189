#include "cli/output.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

namespace clsplit::cli {
namespace {

std::size_t letters_in(const std::string& text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

}  // namespace

void print_json(const Json& report) {
    std::cout << report.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_table(const std::vector<std::vector<std::string>>& rows, const std::string& indent) {
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i + 1 < row.size(); ++i)
            widths[i] = std::max(widths[i], letters_in(row[i]));
    }
    for (const auto& row : rows) {
        std::cout << indent;
        for (std::size_t i = 0; i < row.size(); ++i) {
            std::cout << row[i];
            if (i + 1 < row.size())
                std::cout << std::string(widths[i] - letters_in(row[i]) + 2, ' ');
        }
        std::cout << '\n';
    }
}

}  // namespace clsplit::cli
