/* The sink of a write: takes encoded pieces in order, and starts a new file at each new key. */
#include "engine/write_files.h"

#include "base/log.h"
#include "base/parallel.h"
#include "db/files.h"
#include "engine/write/pieces.h"

#include <inttypes.h>

enum {
    /* Each piece holds some memory however few its rows. A block with more keys than this waits as
     * it is, and is encoded piece by piece when its turn comes. */
    MOST_WAITING_PIECES = 32,
    LEAST_BLOCK_BYTES = 4 << 20,
    MOST_BLOCK_BYTES = 128 << 20,
    /* How many blocks' worth of the memory limit there is for each thread. */
    BLOCKS_FOR_EACH_THREAD = 16,
};

typedef struct OpenFile {
    Arena *arena; /* removes the file unless it was finished */
    StorageWriter *output;
    void *state; /* the format's */
    Slice identity;
    WrittenFile written;
} OpenFile;

typedef struct Writer {
    Encoding encoding;
    Arena *arena; /* of the results, for whichever thread is appending */
    const char *extension;
    OpenFile file;
    WrittenFiles files;
} Writer;

typedef struct Prepared {
    Arena *arena;
    DbBlock *waiting; /* not yet encoded */
    VECTOR(Piece *) pieces;
    size_t taken;
} Prepared;

static bool open_file(Writer *writer, const Piece *piece, Error *error) {
    const FilesRequest *request = writer->encoding.request;
    Value *key = arena_array(writer->arena, Value, request->keys.count);
    for (size_t i = 0; i < request->keys.count; i++) {
        key[i] = value_copy(writer->arena, piece->key[i]);
    }
    const char *stem =
        request->name_file(request->context, writer->arena, key, writer->files.count, error);
    if (!stem) {
        return false;
    }
    const char *path = arena_printf(writer->arena, "%s%s", stem, writer->extension);
    OpenFile *file = &writer->file;
    *file = (OpenFile){.arena = arena_create(), .written = {.path = path, .key = key}};
    file->identity = arena_slice(file->arena, piece->identity);
    file->written.metrics.items = metrics_create(writer->arena, &writer->encoding.measured);
    file->written.metrics.count = writer->encoding.measured.count;
    if (!storage_make_folder(request->access, path_parent(file->arena, path), error)) {
        return false;
    }
    file->output = storage_create_file(request->access, file->arena, path, error);
    file->state = file->output ? request->shape.format->open(file->arena, writer->encoding.shared,
                                                             file->output, error)
                               : NULL;
    return file->state != NULL;
}

static bool close_file(void *context, Error *error) {
    Writer *writer = context;
    const WriterFormat *format = writer->encoding.request->shape.format;
    OpenFile *file = &writer->file;
    if (!file->state) {
        return true;
    }
    if (!format->close(file->state, error) || !storage_finish(file->output, error)) {
        return false;
    }
    file->written.size = format->size(file->state);
    for (size_t i = 0; format->column_size && i < file->written.metrics.count; i++) {
        file->written.metrics.items[i].size =
            format->column_size(file->state, &writer->encoding.measured.items[i].path);
    }
    vector_push(writer->arena, &writer->files, file->written);
    arena_destroy(file->arena);
    *file = (OpenFile){0};
    return true;
}

static bool append_piece(Writer *writer, Piece *piece, Error *error) {
    const FilesRequest *request = writer->encoding.request;
    const WriterFormat *format = request->shape.format;
    OpenFile *file = &writer->file;
    bool fits = file->state && slice_equals(file->identity, piece->identity) &&
                (request->target_size == 0 || format->size(file->state) < request->target_size);
    if (!fits && !(close_file(writer, error) && open_file(writer, piece, error))) {
        return false;
    }
    vector_push(writer->arena, &file->written.piece_offsets, format->size(file->state));
    file->written.row_count += piece->row_count;
    for (size_t i = 0; i < file->written.metrics.count; i++) {
        metrics_merge(writer->arena, &file->written.metrics.items[i], &piece->metrics[i]);
    }
    return format->append(file->state, piece->encoded, error);
}

static bool take_now(void *context, Piece *piece, Error *error) {
    bool appended = append_piece(context, piece, error);
    arena_destroy(piece->arena);
    return appended;
}

static bool keep_for_later(void *context, Piece *piece, Error *error) {
    (void)error;
    Prepared *prepared = context;
    vector_push(prepared->arena, &prepared->pieces, piece);
    return true;
}

static void release(void *object) {
    Prepared *prepared = object;
    for (size_t i = prepared->taken; i < prepared->pieces.count; i++) {
        arena_destroy(prepared->pieces.items[i]->arena);
    }
    db_block_free(prepared->waiting);
    arena_destroy(prepared->arena);
}

static void *prepare(void *context, DbBlock *block, Error *error) {
    const Encoding *encoding = &((const Writer *)context)->encoding;
    Arena *arena = arena_create();
    Prepared *prepared = arena_new(arena, Prepared);
    *prepared = (Prepared){.arena = arena, .waiting = block};
    size_t count = 0;
    bool fine = pieces_count(encoding, block, &count, error);
    if (fine && count <= MOST_WAITING_PIECES) {
        fine = pieces_encode(encoding, block, keep_for_later, prepared, error);
        db_block_free(block);
        prepared->waiting = NULL;
    }
    if (!fine) {
        release(prepared);
        return NULL;
    }
    return prepared;
}

static bool append_prepared(Writer *writer, Prepared *prepared, Error *error) {
    while (prepared->taken < prepared->pieces.count) {
        if (!take_now(writer, prepared->pieces.items[prepared->taken++], error)) {
            return false;
        }
    }
    return !prepared->waiting ||
           pieces_encode(&writer->encoding, prepared->waiting, take_now, writer, error);
}

/* Other threads may still append after a failure, and must not find a broken file. */
static bool append(void *context, void *prepared, Error *error) {
    Writer *writer = context;
    if (append_prepared(writer, prepared, error)) {
        return true;
    }
    arena_destroy(writer->file.arena);
    writer->file = (OpenFile){0};
    return false;
}

static uint64_t block_bytes(const Session *session) {
    uint64_t limit = session->instance->options.memory_limit;
    uint64_t share = limit / (BLOCKS_FOR_EACH_THREAD * processor_count());
    return limit == 0 ? MOST_BLOCK_BYTES
                      : MAXIMUM(LEAST_BLOCK_BYTES, MINIMUM(share, MOST_BLOCK_BYTES));
}

static bool run(Session *session, Arena *scratch, Writer *writer, Error *error) {
    const FileShape *shape = &writer->encoding.request->shape;
    writer->encoding.shared =
        shape->format->begin(scratch, session->connection, shape, &writer->extension, error);
    if (!writer->encoding.shared) {
        return false;
    }
    DbSink *sink = arena_new(scratch, DbSink);
    *sink = (DbSink){
        .context = writer,
        .prepare = prepare,
        .append = append,
        .finish = close_file,
        .release = release,
    };
    const char *sql = arena_printf(
        scratch,
        "COPY (%s) TO '%s' (FORMAT tarn_sink, SINK %" PRIu64 ", USE_TMP_FILE false, "
        "BATCH_SIZE %zu, BATCH_SIZE_BYTES %" PRIu64 ")",
        writer->encoding.select.sql, db_output_name(session->connection, scratch, NULL),
        db_sink_number(session->connection, scratch, sink), shape->format->block_rows,
        block_bytes(session));
    return db_run(session->connection, sql, error);
}

bool engine_write_files(Session *session, Arena *arena, const FilesRequest *request,
                        WrittenFiles *files, Error *error) {
    Writer writer = {
        .encoding = {.request = request, .select = write_select(arena, request)},
        .arena = arena_create_child(arena),
    };
    if (request->with_metrics) {
        writer.encoding.measured = metrics_fields(arena, &request->shape.columns);
    }
    Arena *scratch = arena_create();
    bool written = run(session, scratch, &writer, error);
    arena_destroy(writer.file.arena);
    arena_destroy(scratch);
    if (!written) {
        engine_discard_files(session, arena, &writer.files);
        return false;
    }
    for (size_t i = 0; i < writer.files.count; i++) {
        vector_push(arena, files, writer.files.items[i]);
    }
    return true;
}

void engine_discard_files(Session *session, Arena *arena, const WrittenFiles *files) {
    StorageAccess *despite_kill = storage_access(arena, session->instance->storage, NULL);
    for (size_t i = 0; i < files->count; i++) {
        Error error = {0};
        if (!storage_delete(despite_kill, files->items[i].path, &error)) {
            log_event(LOG_WARNING, "A file that was not committed remains: %s", error.message);
        }
    }
}
