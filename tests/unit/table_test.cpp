#include "dispatch/table.hpp"

#include <CL/cl_icd.h>

#include "tests/support/catch.hpp"

using clsplit::dispatch::Table;

TEST_CASE("the table is laid out as Khronos's is") {
#define SAME_PLACE(name, version) CHECK(offsetof(Table, name) == offsetof(cl_icd_dispatch, name));
#define UNDECLARED(name, version, type)
    CLSPLIT_ICD_SLOTS(SAME_PLACE, UNDECLARED)
    CHECK(offsetof(Table, clGetKernelSuggestedLocalWorkSize) == 149 * sizeof(void*));
}

TEST_CASE("a slot that a driver lacks refuses the call") {
    const Table table;
    cl_int error = CL_SUCCESS;
    CHECK_FALSE(clsplit::dispatch::present(table.clCloneKernel));
    CHECK(table.clCloneKernel(nullptr, &error) == nullptr);
    CHECK(error == CL_INVALID_OPERATION);
    CHECK(table.clFinish(nullptr) == CL_INVALID_OPERATION);
}
