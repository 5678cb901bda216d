/* Limits how many queries run at once, in all and for each user. The rest wait their turn in a
 * queue of bounded length. Any thread may call these. */
#pragma once

#include "catalog/session.h"

Admission *admission_create(void);
/* Takes NULL. */
void admission_destroy(Admission *admission);

/* Waits for a slot, which the session then holds until the arena ends. It can be killed. */
MUST_USE bool admission_enter(Session *session, Arena *arena, Error *error);

typedef struct AdmissionCounts {
    uint64_t running;
    uint64_t queued;
} AdmissionCounts;
AdmissionCounts admission_count(Admission *admission);
