#include "dispatch/query.hpp"
#include "tests/bench/commands.hpp"
#include "tests/bench/workload.hpp"

namespace clsplit::bench {
namespace {

// Writes to the device from pinned memory, which a GPU's copy engine can do while it computes.
class Uploader {
public:
    Uploader(const Session& session, size_t bytes)
        : bytes_(bytes),
          queue_(session.new_queue()),
          target_(create(clCreateBuffer, session.context, 0U, bytes, nullptr)) {
        cl_mem pinned = create(clCreateBuffer, session.context, cl_mem_flags{CL_MEM_ALLOC_HOST_PTR},
                               bytes, nullptr);
        source_ = create(clEnqueueMapBuffer, queue_, pinned, cl_bool{CL_TRUE},
                         cl_map_flags{CL_MAP_WRITE}, 0U, bytes, 0U, nullptr, nullptr);
        upload();
    }

    template <class Condition>
    double bytes_a_second_until(Condition over) {
        const double start = now();
        double sent = 0;
        do {
            upload();
            sent += static_cast<double>(bytes_);
        } while (!over());
        return sent / (now() - start);
    }

private:
    void upload() {
        require(clEnqueueWriteBuffer(queue_, target_, CL_TRUE, 0, bytes_, source_, 0, nullptr,
                                     nullptr));
    }

    size_t bytes_;
    cl_command_queue queue_;
    cl_mem target_;
    void* source_ = nullptr;
};

cl_event start_two_launches(Workload& workload) {
    cl_event last = nullptr;
    workload.launch();
    workload.launch(&last);
    workload.flush();
    return last;
}

bool has_ended(cl_event event) {
    return dispatch::query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS)
               .value_or(CL_COMPLETE) <= CL_COMPLETE;
}

}  // namespace

void overlap(const Arguments& arguments) {
    const Session session(arguments);
    Workload workload(session, session.built_source(Workload::source(session)),
                      Work::from(arguments));
    Uploader uploader(session, size_t{arguments.count("megabytes")} << 20);
    Report report = session.report();

    const double enough = now() + 0.2;
    report.add("transfers_alone", uploader.bytes_a_second_until([&] { return now() > enough; }));

    workload.launch();
    workload.finish();
    double start = now();
    start_two_launches(workload);
    workload.finish();
    report.add("compute_alone", now() - start);

    start = now();
    cl_event last = start_two_launches(workload);
    report.add("transfers_together", uploader.bytes_a_second_until([&] { return has_ended(last); }))
        .add("compute_together", now() - start);

    workload.verify();
    report.print();
}

}  // namespace clsplit::bench
