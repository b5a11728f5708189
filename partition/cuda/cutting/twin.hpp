#pragma once

#include "partition/cuda/cutting/origin.hpp"
#include "partition/cuda/launch_stream.hpp"
#include "partition/twins/ptx/extract.hpp"
#include "partition/twins/ptx/rows.hpp"

namespace clsplit::partition::cuda {

// A module or a library that the program has loaded.
struct Code {
    Opaque handle;
    bool is_library;
    Origin origin;
};

// How many of the call's blocks fit on an SM at once. Zero if its sizes are not valid.
unsigned room_on_an_sm(Opaque function, const KernelCall& call);

// One kernel's twin, in a module of its own. It is used in the context that it was made in, by the
// thread that has the card's claim. Each step throws NoTwin where the launch must run whole.
class Twin {
public:
    // One that can run blocks in parts, unless that would cost `call` anything while they are
    // whole.
    static std::shared_ptr<Twin> of(const Card& card, const Code& code, const Recipe& recipe,
                                    const std::string& name, Opaque original,
                                    const KernelCall& call);
    Twin(const Card& card, const Code& code, const Recipe& recipe, const std::string& name,
         Opaque original, const ptx::Extract& extract, ptx::Groups groups);

    // The destructor leaves the module alone, since the context may have gone.
    Result unload();

    bool is_pinned() const { return pins_.has_value(); }

    void check(const KernelCall& call) const;
    // How many parts each of the call's blocks can be run in.
    unsigned most_parts(const KernelCall& call) const;
    // Gives it the original's attributes and constants as they are now, and the call's arguments.
    void prepare(const KernelCall& call, CUstream stream, int cache_config);
    // `queue` tells streams apart. `range` counts parts, of which each block has `parts`.
    Result launch(const KernelCall& call, CUstream stream, const void* queue, GroupRange range,
                  unsigned parts);

private:
    struct Constant {
        CUdeviceptr own, original;
        std::size_t bytes;
    };

    void connect(const Code& code, const std::string& name,
                 const std::vector<std::string>& constants);
    void take_arguments(const KernelCall& call);

    Opaque original_;
    const ptx::Groups groups_;
    Opaque module_ = nullptr;
    Opaque function_ = nullptr;
    LaunchRules rules_;
    std::vector<Constant> constants_;
    std::optional<ptx::Pins> pins_;
    CUdeviceptr board_ = 0;

    int cache_config_ = 0;
    // The program's memory may change while pieces are sent, so its arguments are copied.
    std::vector<std::vector<char>> values_;
    std::vector<void*> arguments_;  // those, and then the twin's own
};

}  // namespace clsplit::partition::cuda
