/* Writes ORC files of version 0.12, with statistics and row indexes. */
#pragma once

#include "format/writer.h"

extern const WriterFormat orc_writer;
