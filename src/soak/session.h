/* A soak on one device, into one report. The parent asks the worker for a period at a time, so it
 * holds every sample so far when the worker dies or the user interrupts. */
#pragma once

#include "worker/session.h"

/* As session_run. */
bool session_soak(struct session *session, struct error *err);
