#pragma once

namespace clsplit::os {

// Runs `handler` when this process exits normally, but not when a forked child does. It comes
// before every exit handler and static destructor registered so far. If the thread that exits is
// this one, or the one that loaded clsplit, it comes before later ones too.
void at_exit(void (*handler)());

}  // namespace clsplit::os
