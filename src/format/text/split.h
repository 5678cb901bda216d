/* Cuts a line into cells, as each SerDe does. */
#pragma once

#include "format/text/dialect.h"
#include "format/text/marks.h"

typedef struct Splitter {
    const TextDialect *dialect;
    Slice *cells;
    size_t wanted;   /* it stops after so many cells */
    bool takes_rest; /* whether the last of those runs to the end of the line */
    Arena *scratch;  /* for cells that are not views of the line */
    Marks marks;
} Splitter;

/* Before each batch of lines. */
void splitter_begin(Splitter *splitter);
/* Returns how many cells it set. A Lazy SerDe's cells keep their escapes. */
size_t splitter_split(Splitter *splitter, Slice line);
