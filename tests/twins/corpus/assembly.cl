// Inline PTX.
kernel void grid(global uint* x) {
    uint group, groups;
    asm("mov.u32 %0, %%ctaid.x;" : "=r"(group));
    asm("{ .reg .u32 t; mov.u32 t, %%nctaid.y; mov.u32 %0, t; }" : "=r"(groups));
    x[get_global_id(0)] = group + groups;
}

kernel void carry(global uint* x) {
    uint i = get_global_id(0), low, high;
    asm("add.cc.u32 %0, %2, %2;\n\taddc.u32 %1, 0, 0;" : "=r"(low), "=r"(high) : "r"(x[i]));
    x[i] = low ^ high;
}
