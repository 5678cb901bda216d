/* Apache ORC, file versions 0.11 and 0.12. A unit is a stripe. */
#pragma once

#include "format/format.h"

extern const Format orc_format;
