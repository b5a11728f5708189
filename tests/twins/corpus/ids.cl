// Every work-item function, from the kernel, from helpers and from another kernel.
__attribute__((noinline)) ulong inner(uint d) { return get_group_id(d) * 1000 + get_num_groups(d); }
__attribute__((noinline)) ulong no_arguments(void) { return get_global_id(1) + get_global_size(2); }
__attribute__((noinline)) ulong outer(uint d) { return inner(d) + no_arguments(); }
__attribute__((noinline)) ulong unrelated(ulong x) { return x * x + 1; }

kernel void direct(global ulong* out, uint d) {
    out += get_global_id(0) * 8;
    out[0] = get_global_id(d);
    out[1] = get_global_size(d);
    out[2] = get_global_offset(d);
    out[3] = get_group_id(d);
    out[4] = get_num_groups(d);
    out[5] = get_local_id(d);
    out[6] = get_local_size(d);
    out[7] = get_work_dim();
}

kernel void helped(global ulong* out) { out[get_global_id(0)] = unrelated(outer(out[0])); }

kernel void calling(global ulong* out) { helped(out + 1); }

kernel void nothing(void) {}
