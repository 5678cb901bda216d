/* Writes the lines of Hive's three delimited SerDes. A value that would not read back as itself is
 * refused. */
#pragma once

#include "format/writer.h"

extern const WriterFormat lazy_simple_writer;
extern const WriterFormat multi_delimit_writer;
extern const WriterFormat open_csv_writer;
