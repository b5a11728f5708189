// The end of a process. Nothing happens when the DLL is loaded.
#include "icd/table.hpp"
#include "os/windows/win32.hpp"

namespace clsplit::icd {
namespace {

template <class Handle>
cl_int CL_API_CALL already_gone(Handle) {
    return CL_SUCCESS;
}

// Other DLLs' destructors may still call in, but every other thread has been killed, perhaps with a
// lock held and certainly before its work was done. Releases succeed and the rest fails at once.
void close_table() {
    own_table = Table{};
    own_table.clReleaseDevice = already_gone;
    own_table.clReleaseContext = already_gone;
    own_table.clReleaseCommandQueue = already_gone;
    own_table.clReleaseMemObject = already_gone;
    own_table.clReleaseSampler = already_gone;
    own_table.clReleaseProgram = already_gone;
    own_table.clReleaseKernel = already_gone;
    own_table.clReleaseEvent = already_gone;
}

}  // namespace
}  // namespace clsplit::icd

extern "C" BOOL WINAPI DllMain(HINSTANCE, DWORD reason, void* process_is_ending) {
    if (reason == DLL_PROCESS_DETACH && process_is_ending != nullptr) clsplit::icd::close_table();
    return TRUE;
}
