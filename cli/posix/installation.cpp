#include "cli/installation.hpp"

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/folders.hpp"
#include "os/program.hpp"
#include "os/text.hpp"
#include "registry/drivers.hpp"

namespace clsplit::cli {
namespace {

bool leads_to(const std::filesystem::path& vendors, const std::filesystem::path& library) {
    const std::string line = os::read_file_if_any(vendors / "clsplit.icd", 1 << 16).value_or("");
    std::error_code ignored;
    return std::filesystem::equivalent(os::path_from(os::trimmed(line)), library, ignored);
}

std::filesystem::path vendors_folder_under(const std::filesystem::path& parent,
                                           const std::filesystem::path& library) {
    auto folder = parent / "vendors" / os::short_hash(os::text_of(library));
    if (!leads_to(folder, library))
        os::replace_file(folder / "clsplit.icd", os::text_of(library) + '\n');
    return folder;
}

// A folder whose one .icd file names the driver. Only an installation that has been moved needs one
// made, once for each user.
std::filesystem::path own_vendors_folder() {
    const auto library = library_path();
    if (auto shipped = library.parent_path() / "clsplit/vendors"; leads_to(shipped, library))
        return shipped;
    try {
        return vendors_folder_under(os::cache_folder(), library);
    } catch (const std::system_error&) {
        return vendors_folder_under(os::private_temporary_folder(), library);  // a read-only home
    }
}

}  // namespace

std::filesystem::path library_path() {
    const auto in = [](const char* folder) {
        return (os::program_path().parent_path() / folder / "libclsplit.so").lexically_normal();
    };
    for (const char* folder : {CLSPLIT_BIN_TO_LIB, "../lib"}) {  // installed, and in a build tree
        if (std::error_code ignored; std::filesystem::exists(in(folder), ignored))
            return in(folder);
    }
    throw std::runtime_error(os::text_of(in(CLSPLIT_BIN_TO_LIB)) +
                             " is missing; build or install clsplit again");
}

void show_only_clsplit(const std::vector<std::filesystem::path>& drivers, const std::string&) {
    registry::hand_down_drivers(drivers);
    os::unset_variable("CLSPLIT_VENDORS");  // its drivers are handed down, and it may be relative
    os::unset_variable("OCL_ICD_FILENAMES");
    // Older builds of Khronos's loader append a file's name with no slash between.
    os::set_variable("OCL_ICD_VENDORS", os::text_of(own_vendors_folder() / ""));
}

}  // namespace clsplit::cli
