/* Between a MaxCompute column and the column that stands for it. A value is kept exactly, or it is
 * an error. */
#pragma once

#include "table/odps/table.h"

/* ERROR_ODPS_TYPE_MISMATCH unless they do. */
MUST_USE bool odps_check_types(const OdpsColumn *column, Type source, Error *error);

/* Gives a value that is not NULL the kind and scale of an agreeing type. False if it does not fit.
 */
MUST_USE bool odps_fit_value(Value *value, const Type *type);
/* "-12.50" or "1.2E+3", at the least scale that holds it. False past 38 digits. */
MUST_USE bool odps_parse_decimal(Slice text, Value *value);
