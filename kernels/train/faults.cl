// Flags that end a run, or drop a step, on the device, so that the host need not watch each step.
#pragma once

// Raised with a loss that is not finite. From then on no weight changes.
#define STOPPED 0
// Raised by an update, whose other work-groups must still finish; the next loss turns it into STOPPED.
#define BAD_UPDATE 1
// The stamp of the last step whose scaled gradient left the range of half. That step moves no weight.
#define OVERFLOWED_STEP 2
