#pragma once

namespace clsplit::registry {

// Whether this process is BOINC's client, or one of its tasks, and its loader shows it the real
// drivers too. clsplit then shows no platform: the client would count each GPU twice, and a task
// could take another device than the client meant.
bool would_double_boinc_gpus(bool in_task);

}  // namespace clsplit::registry
