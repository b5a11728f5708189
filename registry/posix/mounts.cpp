#include "registry/posix/mounts.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "os/program.hpp"
#include "registry/posix/cuda_folder.hpp"
#include "registry/posix/service.hpp"
#include "registry/posix/vendors.hpp"

namespace clsplit::registry {
namespace {

namespace fs = std::filesystem;

// Takes the place of the usual links, since the one to NVIDIA's driver would lead back to clsplit.
constexpr const char* inner_cuda = "/etc/clsplit/boinc-real-cuda";
constexpr const char* moved_driver = "/etc/clsplit/boinc-real-cuda/driver";

// With the dash, a source that has gone does not keep the service from starting.
std::string mount_line(const fs::path& source, const fs::path& place) {
    return "BindReadOnlyPaths=-" + source.string() + ':' + unit_quoted(place) + '\n';
}

// Follows links one step at a time, since any of them may lead into the covered folder.
fs::path uncovered(const fs::path& place) {
    constexpr int most_links = 40;
    std::error_code ignored;
    const fs::path covered = fs::canonical(system_vendors, ignored);
    fs::path reached, rest = fs::absolute(place, ignored);
    for (int links = 0; !rest.empty() && links <= most_links;) {
        const fs::path next = reached / *rest.begin();
        rest = std::accumulate(std::next(rest.begin()), rest.end(), fs::path(), std::divides());
        if (const fs::path target = fs::read_symlink(next, ignored); !target.empty()) {
            rest = rest.empty() ? target : target / rest;
            ++links;
        } else if (next.filename() == "..") {
            reached = (reached == moved_vendors ? covered : reached).parent_path();
        } else if (next.filename() != ".") {
            reached = next == covered ? moved_vendors : next;
        }
    }
    return rest.empty() ? reached : place;
}

}  // namespace

std::string plan_mounts(const Target& target, const fs::path& library,
                        const std::optional<fs::path>& cuda_driver, Edits& edits) {
    const ClientFiles own(boinc);
    std::string lines;
    if (std::error_code ignored; fs::is_directory(under(target.root, system_vendors), ignored)) {
        edits.make_folder(moved_vendors);
        lines +=
            mount_line(system_vendors, moved_vendors) + mount_line(own.vendors, system_vendors);
    }
    if (cuda_driver) {
        edits.write(moved_driver, "", true);
        const std::vector<Link> links = cuda_links(library, moved_driver);
        for (const Link& link : links) edits.link(inner_cuda / link.name, link.target);
        lines += mount_line(own.cuda / links.front().name, moved_driver) +
                 mount_line(own.cuda / links.back().name, *cuda_driver) +
                 mount_line(inner_cuda, own.cuda);
    }
    return lines;
}

void withdraw_mount_points(const Target& target, Edits& edits) {
    withdraw_cuda_links(target, inner_cuda, edits);
    edits.withdraw(moved_driver);
    edits.remove_folder_if_empty(moved_vendors);
}

bool mounts_are_refused() {
    return geteuid() == 0 && os::run_apart([] { return unshare(CLONE_NEWNS); }) != 0;
}

bool has_lost_mounts(const fs::path& process, std::string_view drop_in) {
    std::error_code ignored;
    // A client that was started by hand shares this view, and never had any.
    if (fs::read_symlink(process / "ns/mnt", ignored) ==
        fs::read_symlink("/proc/self/ns/mnt", ignored))
        return false;
    const auto lacks = [&](const char* moved, const fs::path& source, const fs::path& place) {
        const fs::path real = fs::canonical(place, ignored);
        return drop_in.find(moved) != std::string_view::npos && !real.empty() &&
               !fs::equivalent(source, process / "root" / real.relative_path(), ignored);
    };
    const ClientFiles own(boinc);
    const std::vector<Link> links = cuda_links({}, {});
    return lacks(moved_vendors, own.vendors, system_vendors) ||
           lacks(moved_driver, own.cuda / links.back().name, own.cuda / links.front().name);
}

Drivers drivers_uncovered(const fs::path& place) {
    if (icd_files_in(moved_vendors).empty()) return drivers_in(place);
    Drivers drivers;
    for (const fs::path& file : icd_files_in(uncovered(place)))
        std::ranges::move(drivers_in(uncovered(file)), std::back_inserter(drivers));
    return drivers;
}

bool maps_moved_driver(std::string_view maps) {
    return maps.find(moved_driver) != std::string_view::npos;
}

}  // namespace clsplit::registry
