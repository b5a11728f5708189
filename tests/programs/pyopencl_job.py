"""pyopencl's reduction, scan and sort on the first device. Prints those that equal numpy's."""

import numpy
import pyopencl
import pyopencl.algorithm
import pyopencl.array

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
queue = pyopencl.CommandQueue(context)
values = numpy.random.default_rng(1).integers(0, 256, 50_000, dtype=numpy.int32)
on_device = pyopencl.array.to_device(queue, values)

sort = pyopencl.algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
(in_order,), _ = sort(on_device, key_bits=8)
results = {
    "reduction": (pyopencl.array.sum(on_device), values.sum()),
    "scan": (pyopencl.array.cumsum(on_device), values.cumsum()),
    "sort": (in_order, numpy.sort(values)),
}
print("equal to numpy:", *(name for name, (got, expected) in results.items()
                           if numpy.array_equal(got.get(), expected)))
