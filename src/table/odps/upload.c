/* Sorts rows into blocks by partition, and sends them several at a time whenever enough have
 * gathered, so memory does not grow with the statement. */
#include "table/odps/upload.h"

#include "base/map.h"
#include "base/parallel.h"
#include "db/bridge/vector.h"
#include "table/odps/records.h"
#include "table/odps/session.h"
#include "table/odps/tunnel.h"
#include "table/odps/values.h"

#include <stdlib.h>

enum {
    BLOCK_BYTES = 8 * 1024 * 1024,
    GATHERED_BYTES = 4 * BLOCK_BYTES,
    REQUESTS_AT_ONCE = 4,
    /* MaxCompute's limits, for a session and for a statement. */
    MOST_BLOCKS = 20000,
    MOST_PARTITIONS = 10000,
};

typedef struct Target {
    UploadSession session;
    Buffer records; /* of the block being made */
    RecordTally tally;
} Target;

typedef struct Block {
    Target *target;
    size_t number;
    Buffer records;
} Block;

/* One of the table's columns, by its place in MaxCompute. */
typedef struct Mapped {
    size_t place;
    const OdpsColumn *column;
    OdpsInput input;
    Type type;
} Mapped;
typedef VECTOR(Mapped) MappedColumns;

struct OdpsUpload {
    Arena *arena;
    const OdpsTable *table;
    MetaTable *definition;
    bool overwrites;
    MappedColumns data; /* those that are given */
    MappedColumns keys;
    VECTOR(Target *) targets;
    Map by_partition;
    VECTOR(Block) blocks; /* whole, and not yet sent */
    size_t gathered;
    uint64_t row_count;
    Buffer *name;
};

static void release_upload(void *object) {
    OdpsUpload *upload = object;
    for (size_t i = 0; i < upload->targets.count; i++) {
        buffer_release(&upload->targets.items[i]->records);
        buffer_release(&upload->targets.items[i]->tally.summed);
    }
    for (size_t i = 0; i < upload->blocks.count; i++) {
        buffer_release(&upload->blocks.items[i].records);
    }
}

static bool fail_uncommitted(const OdpsUpload *upload, Error *error) {
    error_prefix(error, "Nothing was written to %s", upload->table->table.name);
    return false;
}

static int compare_places(const void *a, const void *b) {
    size_t first = ((const Mapped *)a)->place;
    size_t second = ((const Mapped *)b)->place;
    return (first > second) - (first < second);
}

static bool map_columns(OdpsUpload *upload, const OdpsInput *inputs, bool of_keys, Error *error) {
    const MetaTable *definition = upload->definition;
    const MetaColumns *sources =
        of_keys ? &definition->partition_keys : &definition->storage.columns;
    MappedColumns *list = of_keys ? &upload->keys : &upload->data;
    for (size_t i = 0; i < upload->table->columns.count; i++) {
        Mapped mapped = {.column = &upload->table->columns.items[i], .input = inputs[i]};
        if (mapped.column->is_partition != of_keys || !(of_keys || mapped.input.is_given)) {
            continue;
        }
        if (!tunnel_find_source(upload->arena, sources, mapped.column, &mapped.place, &mapped.type,
                                error)) {
            return false;
        }
        vector_push(upload->arena, list, mapped);
    }
    if (list->count > 1) {
        qsort(list->items, list->count, sizeof(Mapped), compare_places);
    }
    return !of_keys || list->count == sources->count ||
           fail(error, ERROR_ODPS_TYPE_MISMATCH,
                "MaxCompute's table has other partition keys; define the table again");
}

/* A partition's name has no way to quote, so what could change its meaning is refused. */
static bool append_key(Buffer *name, const Mapped *key, Value value, Error *error) {
    buffer_printf(name, "%s%s=", name->length > 0 ? "," : "", key->column->source);
    size_t start = name->length;
    if (value.kind != VALUE_NULL) {
        value_append_text(name, value, NULL);
    }
    const char *text = buffer_text(name) + start;
    Slice written = {text, name->length - start};
    Value stored = {0};
    bool is_plain = written.length > 0 && slice_trim(written).length == written.length &&
                    strcspn(text, ",=/'\"\\&%+\t\r\n") == written.length;
    if (!is_plain) {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "'%s' cannot name a partition by '%s': MaxCompute takes no NULL, empty text, "
                    "outer spaces or any of , = / ' \" \\ & %% +",
                    value.kind == VALUE_NULL ? "NULL" : text, key->column->field.name);
    }
    return (value_parse(written, key->type, &stored) && odps_fit_value(&stored, &key->type)) ||
           fail(error, ERROR_ODPS_TYPE_MISMATCH, "MaxCompute's partition key '%s' cannot hold '%s'",
                key->column->source, text);
}

/* `columns` has an entry for each key that is given. */
static Target *find_target(OdpsUpload *upload, const BatchColumn *columns, size_t row,
                           Error *error) {
    Arena *arena = upload->arena;
    upload->name->length = 0;
    for (size_t i = 0; i < upload->keys.count; i++) {
        const Mapped *key = &upload->keys.items[i];
        Value value = key->input.is_given ? batch_get(&columns[i], row) : key->input.constant;
        if (!append_key(upload->name, key, value, error)) {
            return NULL;
        }
    }
    Target *target = map_get(&upload->by_partition, slice_of(buffer_text(upload->name)));
    if (!target && upload->targets.count == MOST_PARTITIONS) {
        error_set(error, ERROR_NOT_SUPPORTED, "one statement may write at most %d partitions",
                  MOST_PARTITIONS);
    } else if (!target) {
        target = arena_new(arena, Target);
        target->session = (UploadSession){
            .table = upload->table,
            .columns = &upload->definition->storage.columns,
            .partition = arena_text(arena, buffer_text(upload->name)),
        };
        vector_push(arena, &upload->targets, target);
        map_put(arena, &upload->by_partition, slice_of(target->session.partition), target);
    }
    return target;
}

static bool has_dynamic_keys(const OdpsUpload *upload) {
    bool found = false;
    for (size_t i = 0; i < upload->keys.count; i++) {
        found = found || upload->keys.items[i].input.is_given;
    }
    return found;
}

OdpsUpload *odps_upload_begin(Arena *arena, const OdpsTable *table, const OdpsInput *inputs,
                              bool overwrites, Error *error) {
    OdpsUpload *upload = arena_new(arena, OdpsUpload);
    *upload = (OdpsUpload){
        .arena = arena, .table = table, .overwrites = overwrites, .name = buffer_create(arena)};
    arena_defer(arena, release_upload, upload);
    const TableContext *context = &table->table.context;
    MetaCall call = {
        .store = context->store, .arena = arena, .cancel = storage_cancel(context->files.access)};
    /* A partition that is named in full is written, and so made or emptied, even without rows. */
    bool ok = odps_require_table(&call, table->schema, table->name, &upload->definition, error) &&
              map_columns(upload, inputs, false, error) &&
              map_columns(upload, inputs, true, error) &&
              (has_dynamic_keys(upload) || find_target(upload, NULL, 0, error));
    return ok || fail_uncommitted(upload, error) ? upload : NULL;
}

static bool end_block(OdpsUpload *upload, Target *target, Error *error) {
    if (target->session.block_count == MOST_BLOCKS) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "a partition would need over %d blocks; write it in several statements",
                    MOST_BLOCKS);
    }
    record_end_stream(&target->records, &target->tally);
    vector_push(upload->arena, &upload->blocks,
                (Block){target, target->session.block_count++, target->records});
    buffer_release(&target->tally.summed);
    target->records = (Buffer){0};
    target->tally = (RecordTally){0};
    return true;
}

static bool open_target(void *context, size_t index, Arena *arena, Error *error) {
    const OdpsUpload *upload = context;
    UploadSession *session = &upload->targets.items[index]->session;
    return session->id || upload_open(session, arena, upload->overwrites, error);
}

static bool send_block(void *context, size_t index, Arena *arena, Error *error) {
    (void)arena;
    Block *block = &((OdpsUpload *)context)->blocks.items[index];
    bool ok =
        upload_block(&block->target->session, block->number, buffer_slice(&block->records), error);
    buffer_release(&block->records);
    return ok;
}

static bool send_gathered(OdpsUpload *upload, Error *error) {
    bool ok = true;
    bool all_open = true;
    for (size_t i = 0; ok && i < upload->targets.count; i++) {
        Target *target = upload->targets.items[i];
        all_open = all_open && target->session.id;
        ok = target->tally.count == 0 || end_block(upload, target, error);
    }
    Arena *scratch = arena_create();
    ok = ok &&
         (all_open || parallel_for(upload->arena, upload->targets.count, REQUESTS_AT_ONCE,
                                   open_target, upload, error)) &&
         parallel_for(scratch, upload->blocks.count, REQUESTS_AT_ONCE, send_block, upload, error);
    arena_destroy(scratch);
    upload->blocks.count = ok ? 0 : upload->blocks.count;
    upload->gathered = 0;
    return ok;
}

static bool add_row(OdpsUpload *upload, Target *target, const RecordField *fields, size_t row,
                    Error *error) {
    size_t before = target->records.length;
    if (!record_encode(&target->records, &target->tally, fields, upload->data.count, row, error)) {
        return false;
    }
    upload->gathered += target->records.length - before;
    upload->row_count++;
    return (target->records.length < BLOCK_BYTES || end_block(upload, target, error)) &&
           (upload->gathered < GATHERED_BYTES || send_gathered(upload, error));
}

bool odps_upload_add(void *context, duckdb_data_chunk batch, Error *error) {
    OdpsUpload *upload = context;
    Arena *arena = arena_create();
    RecordField *fields = arena_array(arena, RecordField, upload->data.count);
    BatchColumn *keys = arena_array(arena, BatchColumn, upload->keys.count);
    for (size_t i = 0; i < upload->data.count; i++) {
        const Mapped *mapped = &upload->data.items[i];
        fields[i] = record_field(arena, (uint32_t)mapped->place + 1,
                                 (Field){.name = mapped->column->field.name, .type = mapped->type},
                                 duckdb_data_chunk_get_vector(batch, mapped->input.place));
    }
    for (size_t i = 0; i < upload->keys.count; i++) {
        if (upload->keys.items[i].input.is_given) {
            duckdb_vector vector =
                duckdb_data_chunk_get_vector(batch, upload->keys.items[i].input.place);
            db_vector_flatten(vector);
            keys[i] = batch_column(vector);
        }
    }
    bool is_dynamic = has_dynamic_keys(upload);
    bool ok = true;
    for (size_t row = 0, count = duckdb_data_chunk_get_size(batch); ok && row < count; row++) {
        Target *target =
            is_dynamic ? find_target(upload, keys, row, error) : upload->targets.items[0];
        ok = target && add_row(upload, target, fields, row, error);
    }
    arena_destroy(arena);
    return ok || fail_uncommitted(upload, error);
}

static bool verify_target(void *context, size_t index, Arena *arena, Error *error) {
    (void)arena;
    return upload_verify(&((const OdpsUpload *)context)->targets.items[index]->session, error);
}

static bool fail_commit(const OdpsUpload *upload, size_t failed, bool in_doubt, Error *error) {
    if (failed == 0 && !in_doubt) {
        return fail_uncommitted(upload, error);
    }
    Buffer *done = buffer_create(upload->arena);
    for (size_t i = 0; i < failed; i++) {
        buffer_printf(done, "%s%s", i > 0 ? "; " : "", upload->targets.items[i]->session.partition);
    }
    const char *partition = upload->targets.items[failed]->session.partition;
    error_set(
        error, ERROR_ODPS,
        "The commit to %s %s: %s. Partitions committed before it, %zu of %zu: %s",
        tunnel_label(upload->table, upload->arena, partition),
        in_doubt ? "may or may not have taken effect, so look before writing again" : "failed",
        error->message, failed, upload->targets.count, failed > 0 ? buffer_text(done) : "none");
    return false;
}

bool odps_upload_commit(OdpsUpload *upload, uint64_t *row_count, Error *error) {
    if (!send_gathered(upload, error) ||
        !parallel_for(upload->arena, upload->targets.count, REQUESTS_AT_ONCE, verify_target, upload,
                      error) ||
        !cancel_check(storage_cancel(upload->table->table.context.files.access), error)) {
        return fail_uncommitted(upload, error);
    }
    for (size_t i = 0; i < upload->targets.count; i++) {
        bool in_doubt = false;
        if (!upload_commit(&upload->targets.items[i]->session, &in_doubt, error)) {
            return fail_commit(upload, i, in_doubt, error);
        }
    }
    *row_count = upload->row_count;
    return true;
}
