#include <fstream>

#include "dispatch/query.hpp"
#include "tests/bench/commands.hpp"
#include "tests/bench/workload.hpp"

namespace clsplit::bench {
namespace {

// More kernels, so that the compiler has about a real program's work. Drivers key their caches by
// source or by compiled code; the salt changes both.
std::string salted_kernels(const std::string& salt) {
    std::ostringstream source;
    for (int kernel = 0; kernel < 16; ++kernel) {
        source << "kernel void mix" << kernel << "(global uint* data) {\n"
               << "    uint a = data[get_global_id(0)], b = get_group_id(0) + " << salt << "u;\n";
        for (int step = 0; step < 64; ++step) {
            source << "    a = rotate(a + b, " << (step + kernel) % 31 + 1 << "u); b ^= a * 5u;\n";
        }
        source << "    data[get_global_id(0)] = a ^ b;\n}\n";
    }
    return source.str();
}

void save_binary(cl_program program, const std::string& path) {
    const auto size = dispatch::query<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    std::string binary(size.value_or(0), '\0');
    char* bytes = binary.data();
    require(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
    std::ofstream(path, std::ios::binary) << binary;
}

std::string saved_binary(const std::string& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

}  // namespace

void build(const Arguments& arguments) {
    const double start = now();
    const Session session(arguments);
    const bool cold = arguments.has("salt");
    const std::string& path = arguments.text("binary");

    const double build_start = now();
    cl_program program = cold ? session.built_source(Workload::source(session) +
                                                     salted_kernels(arguments.text("salt")))
                              : session.built_binary(saved_binary(path));
    const double build_end = now();
    Workload workload(session, program, Work::from(arguments));
    workload.launch();
    workload.finish();
    const double first_result = now();

    workload.verify();
    if (cold) save_binary(program, path);
    session.report()
        .add("build", build_end - build_start)
        .add("build_and_launch", first_result - build_start)
        .add("whole_start", first_result - start)
        .print();
}

}  // namespace clsplit::bench
