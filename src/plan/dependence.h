/* Functional dependence, for ONLY_FULL_GROUP_BY. */
#pragma once

#include "plan/plan.h"

/* Whether `column` has one value in each group of a SELECT's rows that agree on `keys`. */
bool plan_is_determined(const Query *select, const PlanColumns *keys, const PlanColumn *column);
