// Reports on stdout.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace clsplit::cli {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8, as a driver's or a path's may be, are replaced.
void print_json(const Json& report);

// Rows in aligned columns, each line after `indent`.
void print_table(const std::vector<std::vector<std::string>>& rows, const std::string& indent = "");

}  // namespace clsplit::cli
