// Buffers, images, pipes and samplers.
#include "dispatch/query.hpp"
#include "icd/answer.hpp"
#include "icd/forward.hpp"

namespace clsplit::icd {
namespace {

using dispatch::query;

constexpr cl_mem_properties device_handle_list = 0x2051;  // cl_khr_external_memory, which is hidden

config::Bytes size_of(const Vendor& vendor, cl_mem real) {
    std::uint64_t size = query<size_t>(vendor.clGetMemObjectInfo, real, CL_MEM_SIZE).value_or(0);
    if (size != 0) return {size};
    // Some drivers give no size for an image.
    size = 1;
    for (const int side : {CL_IMAGE_ELEMENT_SIZE, CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH,
                           CL_IMAGE_ARRAY_SIZE}) {
        size *= std::max<size_t>(1, query<size_t>(vendor.clGetImageInfo, real, side).value_or(1));
    }
    return {size};
}

// One argument of an allocation, as the vendor takes it.
template <class Arg>
struct AllocationArgument {
    AllocationArgument(const Vendor& vendor, Arg given, Memory*&) : real(pass(vendor, given)) {}
    operator Arg() const { return real; }
    Arg real;
};

template <>
struct AllocationArgument<const cl_image_desc*> {
    AllocationArgument(const Vendor&, const cl_image_desc* given, Memory*& parent) {
        if (given == nullptr) return;
        real = *given;
        // Programs leave this field uninitialised for images that have no parent.
        Header* found = Arena::find(reinterpret_cast<std::uintptr_t>(given->buffer));
        if (found == nullptr || found->kind != Kind::memory) return;
        parent = static_cast<Memory*>(found);
        real->buffer = parent->real;
    }
    operator const cl_image_desc*() const { return real ? &*real : nullptr; }
    std::optional<cl_image_desc> real;
};

template <>
struct AllocationArgument<const cl_mem_properties*> {
    AllocationArgument(const Vendor&, const cl_mem_properties* given, Memory*&) : real(given) {
        for (; given != nullptr && *given != 0; given += 2) {
            if (*given == device_handle_list) throw Refusal{CL_INVALID_PROPERTY};
        }
    }
    operator const cl_mem_properties*() const { return real; }
    const cl_mem_properties* real;
};

// The vendor is asked first, so that a bad call gets its error rather than the limit's.
template <auto slot, class... Args>
cl_mem CL_API_CALL allocate(cl_context handle, Args... args) {
    const auto body = [&]() -> cl_mem {
        Context& context = object(handle);
        const Vendor& vendor = context.vendor;
        Memory* parent = nullptr;
        cl_mem made =
            (vendor.*slot)(context.real, AllocationArgument<Args>(vendor, args, parent)...);
        if (made == nullptr) return nullptr;
        auto memory = std::make_unique<Memory>(context, made);
        memory->parent = parent;
        if (parent == nullptr) {
            const config::Bytes size = size_of(vendor, made);
            if (!context.reserve(size)) {
                vendor.clReleaseMemObject(made);
                throw Refusal{CL_MEM_OBJECT_ALLOCATION_FAILURE};
            }
            memory->reserved = size;
        }
        return memory.release()->handle();
    };
    return guarded<cl_mem>(body, args...);
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* region, cl_int* error) {
    Memory& parent = object(handle);
    cl_mem made = wrap(*parent.context,
                       parent.vendor.clCreateSubBuffer(parent.real, flags, type, region, error));
    if (made != nullptr) object(made).parent = &parent;
    return made;
}

cl_int answer_parent(const Memory& memory, cl_int status, const Answer& answer) {
    return answer.amend<cl_mem>(
        status, [&](cl_mem real) { return real != nullptr ? memory.parent.handle() : nullptr; });
}

cl_int get_memory_info(cl_mem handle, cl_mem_info name, size_t room, void* value, size_t* size) {
    const Memory& memory = object(handle);
    const Answer answer{room, value, size};
    const cl_int status = memory.vendor.clGetMemObjectInfo(memory.real, name, room, value, size);
    if (name == CL_MEM_CONTEXT) return answer.replace(status, memory.context.handle());
    return name == CL_MEM_ASSOCIATED_MEMOBJECT ? answer_parent(memory, status, answer) : status;
}

cl_int get_image_info(cl_mem handle, cl_image_info name, size_t room, void* value, size_t* size) {
    const Memory& memory = object(handle);
    const cl_int status = memory.vendor.clGetImageInfo(memory.real, name, room, value, size);
    return name == CL_IMAGE_BUFFER ? answer_parent(memory, status, {room, value, size}) : status;
}

cl_int get_sampler_info(cl_sampler handle, cl_sampler_info name, size_t room, void* value,
                        size_t* size) {
    const Sampler& sampler = object(handle);
    const cl_int status = sampler.vendor.clGetSamplerInfo(sampler.real, name, room, value, size);
    if (name != CL_SAMPLER_CONTEXT) return status;
    return Answer{room, value, size}.replace(status, sampler.context.handle());
}

}  // namespace

void add_memory_calls(Table& table) {
    table.clCreateBuffer = allocate<&Table::clCreateBuffer>;
    table.clCreateBufferWithProperties = allocate<&Table::clCreateBufferWithProperties>;
    table.clCreateBufferNV = allocate<&Table::clCreateBufferNV>;
    table.clCreateImage = allocate<&Table::clCreateImage>;
    table.clCreateImageWithProperties = allocate<&Table::clCreateImageWithProperties>;
    table.clCreateImage2D = allocate<&Table::clCreateImage2D>;
    table.clCreateImage3D = allocate<&Table::clCreateImage3D>;
    table.clCreatePipe = allocate<&Table::clCreatePipe>;
    table.clCreateSubBuffer = entry<create_sub_buffer>;
    table.clRetainMemObject = entry<retain<cl_mem>>;
    table.clReleaseMemObject = entry<release<cl_mem>>;
    table.clSetMemObjectDestructorCallback =
        entry<on_destruction<&Table::clSetMemObjectDestructorCallback, cl_mem>>;
    table.clGetMemObjectInfo = entry<get_memory_info>;
    table.clGetImageInfo = entry<get_image_info>;
    table.clGetPipeInfo = forward<&Table::clGetPipeInfo>;
    table.clGetSupportedImageFormats = forward<&Table::clGetSupportedImageFormats>;

    table.clCreateSampler = forward<&Table::clCreateSampler>;
    table.clCreateSamplerWithProperties = forward<&Table::clCreateSamplerWithProperties>;
    table.clRetainSampler = entry<retain<cl_sampler>>;
    table.clReleaseSampler = entry<release<cl_sampler>>;
    table.clGetSamplerInfo = entry<get_sampler_info>;
}

}  // namespace clsplit::icd
