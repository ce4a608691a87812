/* Finds the cards of a fleet that are slow, wrong or dead. */
#pragma once

#include "report/fleet.h"

/* Sets each device's slowdown, and adds the problems. */
void outliers_find(struct fleet *fleet);
