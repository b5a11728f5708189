// A program-scope variable, which a twin would duplicate.
global int total = 3;
kernel void add(global int* x) { x[get_global_id(0)] = atomic_inc(&total); }
kernel void kept(global int* x) { static global int calls; x[0] = ++calls; }
