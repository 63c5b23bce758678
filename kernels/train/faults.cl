// Two flags that end a run on the device, so that the host need not watch each step.
#pragma once

// Raised with a loss that is not finite. From then on no weight changes.
#define STOPPED 0
// Raised by an update, whose other work-groups must still finish; the next loss turns it into STOPPED.
#define BAD_UPDATE 1
