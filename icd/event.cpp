#include <thread>

#include "icd/answer.hpp"
#include "icd/command.hpp"

namespace clsplit::icd {
namespace {

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

cl_event create_user_event(cl_context handle, cl_int* error) {
    Context& context = object(handle);
    cl_event made = wrap(context, context.vendor.clCreateUserEvent(context.real, error));
    if (made != nullptr) {
        object(made).unset = true;
        ++partition::unset_user_events;
    }
    return made;
}

cl_int set_user_event(cl_event handle, cl_int status) {
    const Ref<Event> event = &object(handle);  // its callback may release it
    if (event->listed) return CL_INVALID_EVENT;
    const auto lanes = lanes_of(event->context());
    // Drivers differ on what a failure does to the commands behind it, so the vendor gets them
    // first.
    if (status < 0 && event->unset) {
        for (const auto& lane : lanes) lane->submit_list(true);
    }
    check(event->vendor.clSetUserEventStatus(event->real, status));
    if (event->unset.exchange(false)) --partition::unset_user_events;
    for (const auto& lane : lanes) lane->take_news();
    return CL_SUCCESS;
}

cl_int retain_event(cl_event handle) {
    Event& event = object(handle);
    if (!event.listed) return retain(handle);
    hold(event);
    return CL_SUCCESS;
}

cl_int release_event(cl_event handle) {
    Event& event = object(handle);
    if (!event.listed) return release(handle);
    let_go(event);
    return CL_SUCCESS;
}

// For an event of no queue. A listed command's callback may be what is to set it.
void poll_beside_lists(const Event& event) {
    const partition::RealDevice& device = event.context().devices.front()->slice.real();
    for (const Time began = Clock::now(); wait_would_stall_lists(device, event.real);) {
        partition::program_awaits_work();
        std::this_thread::sleep_until(partition::Cadence::next_poll(Clock::now(), began));
    }
}

cl_int wait_for_events(cl_uint count, const cl_event* handles) {
    if (count == 0 || handles == nullptr) return CL_INVALID_VALUE;
    const std::span list(handles, count);
    const Vendor& vendor = object(list[0]).vendor;
    if (!partition::WorkList::any_listed() &&
        std::ranges::none_of(list, [](cl_event each) { return object(each).paced; })) {
        return vendor.clWaitForEvents(count, Unwrapped<cl_event>(vendor, count, handles));
    }

    // Callbacks may release the events before this returns.
    partition::Few<HeldEvent> held(count);
    for (cl_uint place = 0; place < count; ++place) {
        if (&object(list[place]).context() != &object(list[0]).context()) return CL_INVALID_CONTEXT;
        held[place] = HeldEvent(object(list[place]));
    }

    cl_int status = CL_SUCCESS;
    partition::Few<cl_event> real(count);
    cl_uint submitted = 0;
    partition::Lane* last_lane = nullptr;
    Time began;
    for (const HeldEvent& each : held.all()) {
        const Event& event = *each.wrapper;
        partition::Lane* const lane = event.queue ? event.queue->lane.get() : nullptr;
        const bool runs = !event.listed || lane->await_submission(*event.listed);
        if (!runs || (lane != nullptr && lane->take_failure() != CL_SUCCESS)) {
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        }
        if (!runs) continue;
        real[submitted++] = event.listed ? event.listed->submission().event.get() : event.real;
        if (lane == nullptr) {
            poll_beside_lists(event);
            continue;
        }
        const Time soonest_end =
            event.listed ? event.listed->submission().soonest_end : event.soonest_end;
        began = lane->begin_wait(real[submitted - 1], soonest_end);
        last_lane = lane;
    }
    const auto wait = [&] { return vendor.clWaitForEvents(submitted, real.all().data()); };
    if (submitted != 0)
        status = std::min(status, last_lane != nullptr ? last_lane->apart(wait, true) : wait());
    if (last_lane != nullptr) last_lane->end_wait(began);
    return status;
}

// A command may have completed on stale data, behind a launch that was refused after its enqueue.
// Polls and callbacks are all that tell a program which never blocks.
cl_int status_to_tell(const Event& event, cl_int status) {
    if (status != CL_COMPLETE || !event.queue) return status;
    const cl_int failure = event.queue->lane->failure();
    return failure != CL_SUCCESS ? failure : status;
}

cl_int get_listed_event_info(const Event& event, cl_event_info name, const Answer& answer) {
    switch (name) {
        case CL_EVENT_COMMAND_QUEUE:
            return answer.with(event.queue.handle());
        case CL_EVENT_CONTEXT:
            return answer.with(event.context().handle());
        case CL_EVENT_COMMAND_TYPE:
            return answer.with(event.listed->type);
        case CL_EVENT_COMMAND_EXECUTION_STATUS:
            return answer.with(status_to_tell(event, event.listed->status()));
        case CL_EVENT_REFERENCE_COUNT:
            return answer.with(cl_uint{event.holders});
        default:
            return CL_INVALID_VALUE;
    }
}

cl_int get_event_info(cl_event handle, cl_event_info name, size_t room, void* value, size_t* size) {
    const Event& event = object(handle);
    const Answer answer{room, value, size};
    if (event.listed) return get_listed_event_info(event, name, answer);

    const cl_int status = event.vendor.clGetEventInfo(event.real, name, room, value, size);
    switch (name) {
        case CL_EVENT_COMMAND_QUEUE:
            return answer.replace(status, event.queue.handle());
        case CL_EVENT_CONTEXT:
            return answer.replace(status, event.context().handle());
        case CL_EVENT_COMMAND_EXECUTION_STATUS:
            return answer.amend<cl_int>(
                status, [&](cl_int theirs) { return status_to_tell(event, theirs); });
        case CL_EVENT_REFERENCE_COUNT:  // the pacer has references of its own
            return event.paced ? answer.replace(status, cl_uint{event.holders}) : status;
        default:
            return status;
    }
}

cl_int get_profile(cl_event handle, cl_profiling_info name, size_t room, void* value,
                   size_t* size) {
    const Event& event = object(handle);
    if (event.queue && !event.queue->profiled) return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (event.listed) return event.listed->profile(name, room, value, size);
    return event.vendor.clGetEventProfilingInfo(event.real, name, room, value, size);
}

struct EventNotice {
    Ref<Event> event;
    EventCallback function;
    void* data;

    static void CL_CALLBACK deliver(cl_event, cl_int status, void* self) {
        const std::shared_ptr<EventNotice> notice(static_cast<EventNotice*>(self));
        // On another thread it may outlast the vendor's hold on the event.
        const auto kept = partition::VendorEvent::retained(
            notice->event->vendor, partition::InPacing::here() ? notice->event->real : nullptr);
        partition::run_callback([notice, kept, told = status_to_tell(*notice->event, status)] {
            notice->function(notice->event.handle(), told, notice->data);
        });
    }
};

// Pacing has ended the command sooner than it would have natively.
bool vendor_would_skip_callback(const Event& event) {
    return event.paced && event.queue->device->slice.real().profile.quirks.skips_late_callbacks &&
           (event.listed ? event.listed->status()
                         : partition::status_of(event.vendor, event.real)) == CL_COMPLETE;
}

cl_int set_event_callback(cl_event handle, cl_int status, EventCallback notify, void* data) {
    const Ref<Event> event = &object(handle);  // the callback may release it at once
    const bool valid = notify != nullptr &&
                       (status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE);
    if (!valid && event->listed) return CL_INVALID_VALUE;
    if (notify == nullptr)
        return event->vendor.clSetEventCallback(event->real, status, nullptr, data);

    auto notice = std::make_unique<EventNotice>(EventNotice{event, notify, data});
    if (valid && vendor_would_skip_callback(*event)) {
        EventNotice::deliver(nullptr, status, notice.get());
    } else if (event->listed) {
        check(event->listed->call_back({status, EventNotice::deliver, notice.get()}));
    } else {
        check(event->vendor.clSetEventCallback(event->real, status, EventNotice::deliver,
                                               notice.get()));
    }
    static_cast<void>(notice.release());
    return CL_SUCCESS;
}

}  // namespace

void Event::operator delete(Event* event, std::destroying_delete_t) {
    if (event->unset.load(std::memory_order_relaxed)) --partition::unset_user_events;
    const Ref<Queue> queue = std::move(event->queue);
    event->~Event();
    if (queue) return queue->spare_event.keep(event);
    ::operator delete(event);
}

void add_event_calls(Table& table) {
    table.clCreateUserEvent = entry<create_user_event>;
    table.clSetUserEventStatus = entry<set_user_event>;
    table.clRetainEvent = entry<retain_event>;
    table.clReleaseEvent = hot_entry<release_event>;
    table.clWaitForEvents = entry<wait_for_events>;
    table.clGetEventInfo = entry<get_event_info>;
    table.clGetEventProfilingInfo = entry<get_profile>;
    table.clSetEventCallback = entry<set_event_callback>;
}

}  // namespace clsplit::icd
