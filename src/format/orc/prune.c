#include "format/orc/prune.h"

#include "format/orc/statistics.h"

enum {
    /* More than any writer makes; a footer that claims more is read without skipping. */
    MOST_GROUPS = 1 << 20,
    LAST_BLOOM_VERSION = 1,
};

/* The statistics of every column over a file or a stripe. */
typedef struct WholeTest {
    Arena *arena;
    const OrcTail *tail;
    Orc__Statistics **columns;
    size_t column_count;
    uint64_t row_count;
} WholeTest;

static bool test_whole(void *context, const Predicate *leaf) {
    const WholeTest *test = context;
    uint32_t id = test->tail->column_ids[leaf->column];
    bool is_complete = test->column_count == test->tail->footer->n_types;
    OrcSummary summary = {.tail = test->tail,
                          .column = id,
                          .statistics = is_complete ? test->columns[id] : NULL,
                          .row_count = test->row_count};
    return orc_statistics_may_match(test->arena, &summary, leaf);
}

static const void *decode_stripe_statistics(void *context, StorageFile *storage_file, Arena *arena,
                                            size_t *extra_bytes, Error *error) {
    (void)storage_file;
    (void)extra_bytes;
    const OrcFile *file = context;
    Arena *scratch = arena_create();
    const void *section =
        orc_stream_parse(orc_stream_create(scratch, file->source, file->tail->stripe_statistics),
                         arena, &orc__statistics_section__descriptor, "stripe statistics", error);
    arena_destroy(scratch);
    return section;
}

bool orc_stripe_may_match(Arena *arena, const OrcFile *file, size_t index,
                          const Predicate *predicate, bool *may_match, Error *error) {
    const Orc__Footer *footer = file->tail->footer;
    WholeTest test = {.arena = arena,
                      .tail = file->tail,
                      .columns = footer->statistics,
                      .column_count = footer->n_statistics,
                      .row_count = file->tail->row_count};
    *may_match = predicate_may_match(predicate, test_whole, &test);
    if (!predicate || !*may_match || footer->n_stripes == 1) {
        return true;
    }
    const Orc__StatisticsSection *section =
        storage_cached(file->source.file, arena, decode_stripe_statistics, (void *)file, error);
    if (section && section->n_stripes == footer->n_stripes) {
        test.columns = section->stripes[index]->columns;
        test.column_count = section->stripes[index]->n_columns;
        test.row_count = footer->stripes[index]->row_count;
        *may_match = predicate_may_match(predicate, test_whole, &test);
    }
    return section != NULL;
}

size_t orc_group_count(const OrcStripe *stripe) {
    uint64_t size = stripe->file->tail->footer->rows_per_group;
    uint64_t count = size == 0 ? 0 : (stripe->row_count + size - 1) / size;
    return count <= MOST_GROUPS ? count : 0;
}

typedef struct GroupTest {
    OrcStripe *stripe;
    size_t group_count;
    size_t group;
    uint64_t row_count;
    const Orc__BloomIndex **blooms; /* by column; loaded only once statistics have not sufficed */
    Error *error;
    bool failed;
} GroupTest;

static const Orc__BloomIndex *load_blooms(const OrcStripe *stripe, uint32_t id, OrcStreamKind kind,
                                          Error *error) {
    static const Orc__BloomIndex none = ORC__BLOOM_INDEX__INIT;
    Error failure = {0};
    const Orc__BloomIndex *index =
        orc_stream_parse(orc_stripe_stream(stripe, id, kind), stripe->arena,
                         &orc__bloom_index__descriptor, "bloom filter", &failure);
    if (index) {
        return index;
    }
    /* Before its release in Hive 1.2, the old stream had another layout, which does not parse. */
    if (kind == ORC_STREAM_OLD_BLOOM && failure.code == ERROR_UNREADABLE_FILE) {
        return &none;
    }
    *error = failure;
    return NULL;
}

static bool test_bloom(GroupTest *test, uint32_t id, const Predicate *leaf) {
    OrcStripe *stripe = test->stripe;
    bool is_old = stripe->extents[id][ORC_STREAM_BLOOM].length == 0;
    OrcStreamKind kind = is_old ? ORC_STREAM_OLD_BLOOM : ORC_STREAM_BLOOM;
    if (test->failed || stripe->extents[id][kind].length == 0 ||
        stripe->footer->encodings[id]->bloom_version > LAST_BLOOM_VERSION ||
        !orc_bloom_is_reliable(stripe->file->tail, id, is_old, leaf)) {
        return true;
    }
    if (!test->blooms[id]) {
        test->blooms[id] = load_blooms(stripe, id, kind, test->error);
    }
    const Orc__BloomIndex *index = test->blooms[id];
    test->failed = index == NULL;
    return !index || !index->groups || index->n_groups != test->group_count ||
           orc_bloom_may_match(index->groups[test->group], leaf);
}

static bool test_group(void *context, const Predicate *leaf) {
    GroupTest *test = context;
    const OrcStripe *stripe = test->stripe;
    uint32_t id = stripe->file->tail->column_ids[leaf->column];
    const Orc__RowIndex *index = stripe->indexes[id];
    if (index->n_groups != test->group_count) {
        return true;
    }
    OrcSummary summary = {.tail = stripe->file->tail,
                          .column = id,
                          .statistics = index->groups[test->group]->statistics,
                          .row_count = test->row_count,
                          .zone = stripe->zone};
    return orc_statistics_may_match(stripe->arena, &summary, leaf) && test_bloom(test, id, leaf);
}

static void list_tested_columns(const OrcStripe *stripe, const Predicate *predicate,
                                OrcColumnIds *ids) {
    if (!predicate) {
        return;
    }
    if (predicate->kind != PREDICATE_AND && predicate->kind != PREDICATE_OR) {
        vector_push(stripe->arena, ids, stripe->file->tail->column_ids[predicate->column]);
    }
    for (size_t i = 0; i < predicate->children.count; i++) {
        list_tested_columns(stripe, predicate->children.items[i], ids);
    }
}

static void add_range(Arena *arena, OrcRowRanges *ranges, OrcRowRange range) {
    if (ranges->count > 0 && ranges->items[ranges->count - 1].end == range.first) {
        ranges->items[ranges->count - 1].end = range.end;
    } else {
        vector_push(arena, ranges, range);
    }
}

bool orc_choose_rows(OrcStripe *stripe, const Predicate *predicate, OrcRowRanges *ranges,
                     Error *error) {
    const Orc__Footer *footer = stripe->file->tail->footer;
    GroupTest test = {.stripe = stripe, .group_count = orc_group_count(stripe), .error = error};
    if (!predicate || test.group_count == 0) {
        add_range(stripe->arena, ranges, (OrcRowRange){.end = stripe->row_count});
        return true;
    }
    OrcColumnIds ids = {0};
    list_tested_columns(stripe, predicate, &ids);
    if (!orc_stripe_load_indexes(stripe, &ids, error)) {
        return false;
    }
    test.blooms = arena_array(stripe->arena, const Orc__BloomIndex *, footer->n_types);
    for (; test.group < test.group_count && !test.failed; test.group++) {
        uint64_t first = test.group * footer->rows_per_group;
        test.row_count = MINIMUM(footer->rows_per_group, stripe->row_count - first);
        if (predicate_may_match(predicate, test_group, &test)) {
            add_range(stripe->arena, ranges,
                      (OrcRowRange){.first = first, .end = first + test.row_count});
        }
    }
    return !test.failed;
}
