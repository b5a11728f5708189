// Compiled twice, once with -DHELPER, and linked.
#ifdef HELPER
__attribute__((noinline)) ulong far(uint d) { return get_group_id(d) + get_num_groups(d); }
#else
ulong far(uint d);
kernel void near(global ulong* x) { x[get_global_id(0)] = far(x[0]); }
#endif
