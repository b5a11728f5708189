// Ways in which work-groups can wait on each other.
kernel void with_atomic(global int* x) { atomic_inc(x); }

kernel void with_volatile(volatile global int* x) { while (x[get_global_id(0)] == 0) {} }

kernel void with_fence(global int* x) {
    x[get_global_id(0)] = 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    x[0] = 2;
}

__attribute__((noinline)) void count(global int* x) { atomic_add(x, 2); }
kernel void in_helper(global int* x) { count(x); }
