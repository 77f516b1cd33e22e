// The burn-in of a chain whose clusters have factors. Their scores mean nothing in another cluster,
// so such a chain cannot split or merge. It opens and closes clusters a row at a time, which takes
// too long to find the large ones.
#pragma once

#include "dp/blocked/blocked.h"

// Lets each cluster find its factors afresh, in a few passes of this kind.
Status factors_settle(Run *run, Chain *chain, PassKind kind);

// From too many clusters, dissolves one after another while the log density rises.
Status factors_search(Run *run, Chain *chain);
