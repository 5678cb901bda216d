/* Kept columns are entries of DuckDB's object cache, which accounts for them and evicts them. */
#include <duckdb/common/string_map_set.hpp>
#include <duckdb/common/vector/dictionary_vector.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/object_cache.hpp>

#include "db/bridge/shared.hpp"

extern "C" {
#include "db/bridge/columns.h"
}

namespace duckdb {
namespace {

constexpr idx_t SHARE_OF_MEMORY = 4;
constexpr idx_t BYTES_FOR_AN_ENTRY = 512;
/* DuckDB works on a dictionary's entries, instead of on its rows, only if they are this few. */
constexpr idx_t MOST_DICTIONARY_ENTRIES = 16384;
constexpr idx_t LEAST_ROWS_FOR_AN_ENTRY = 4;

struct Entry : ObjectCacheEntry {
    static string ObjectType() {
        return "tarn_column";
    }
    string GetObjectType() override {
        return ObjectType();
    }
    optional_idx GetEstimatedCacheMemory() const override {
        return BYTES_FOR_AN_ENTRY + (rows ? rows->GetAllocationSize() : 0);
    }
    atomic<DbColumnState> state{DB_COLUMN_SEEN};
    unique_ptr<Vector> rows;
    uint64_t first_position = 0;
};

/* Null if the strings are too varied. */
unique_ptr<Vector> as_dictionary(const Vector &rows) {
    idx_t most = MinValue(MOST_DICTIONARY_ENTRIES, rows.size() / LEAST_ROWS_FOR_AN_ENTRY);
    const auto *strings = FlatVector::GetData<string_t>(rows);
    const auto &validity = FlatVector::Validity(rows);
    string_map_t<idx_t> numbers;
    SelectionVector codes(rows.size());
    idx_t first_number = validity.CanHaveNull() ? 1 : 0; /* 0 is then NULL's */
    for (idx_t row = 0; row < rows.size(); row++) {
        if (numbers.size() > most) {
            return nullptr;
        }
        idx_t next = first_number + numbers.size();
        codes.set_index(row, validity.RowIsValid(row)
                                 ? numbers.try_emplace(strings[row], next).first->second
                                 : 0);
    }
    auto entries =
        DictionaryVector::CreateReusableDictionary(rows.GetType(), first_number + numbers.size());
    auto *values = FlatVector::GetDataMutable<string_t>(entries->data);
    for (const auto &[text, number] : numbers) {
        values[number] = StringVector::AddStringOrBlob(entries->data, text);
    }
    if (first_number > 0) {
        values[0] = string_t("", 0);
        FlatVector::SetNull(entries->data, 0, true);
    }
    auto dictionary = make_uniq<Vector>(rows.GetType(), idx_t(0));
    dictionary->Dictionary(std::move(entries), codes, rows.size());
    return dictionary;
}

/* Appending has left it up to twice the room that it needs. */
unique_ptr<Vector> compacted(const Vector &rows) {
    bool has_strings = rows.GetType().InternalType() == PhysicalType::VARCHAR;
    auto compact = has_strings ? as_dictionary(rows) : nullptr;
    if (!compact) {
        compact = make_uniq<Vector>(rows.GetType(), rows.size());
        compact->Append(rows, rows.size());
    }
    return compact;
}

idx_t capacity_of(ClientContext &context) {
    return MinValue(BufferManager::GetBufferManager(context).GetMaxMemory() / SHARE_OF_MEMORY,
                    ObjectCache::GetObjectCache(context).GetMaxMemory());
}

void put(ClientContext &context, const string &key, const shared_ptr<Entry> &entry) {
    auto &cache = ObjectCache::GetObjectCache(context);
    cache.Put(key, entry);
    idx_t used = cache.GetCurrentMemory();
    idx_t capacity = capacity_of(context);
    if (used > capacity) {
        cache.EvictToReduceMemory(used - capacity);
    }
}

} // namespace
} // namespace duckdb

struct DbColumn {
    duckdb::ClientContext &context;
    duckdb::string key;
    duckdb::shared_ptr<duckdb::Entry> entry;   /* null while it is new */
    duckdb::unique_ptr<duckdb::Vector> filled; /* the rows appended so far */
};

uint64_t db_columns_capacity(duckdb_connection connection) {
    return duckdb::capacity_of(tarn::context_of(connection));
}

DbColumn *db_column_find(duckdb_connection connection, const char *key) {
    auto &context = tarn::context_of(connection);
    auto entry = duckdb::ObjectCache::GetObjectCache(context).Get<duckdb::Entry>(key);
    return new DbColumn{context, key, std::move(entry), nullptr};
}

void db_column_release(void *column) {
    delete static_cast<DbColumn *>(column);
}

DbColumnState db_column_state(const DbColumn *column) {
    return column->entry ? column->entry->state.load() : DB_COLUMN_NEW;
}

void db_column_mark_seen(DbColumn *column) {
    auto &cache = duckdb::ObjectCache::GetObjectCache(column->context);
    if (!column->entry && !cache.GetObject(column->key)) {
        duckdb::put(column->context, column->key, duckdb::make_shared_ptr<duckdb::Entry>());
    }
}

bool db_column_claim(DbColumn *column) {
    DbColumnState seen = DB_COLUMN_SEEN;
    return column->entry && column->entry->state.compare_exchange_strong(seen, DB_COLUMN_CLAIMED);
}

void db_column_unclaim(DbColumn *column) {
    column->filled.reset();
    column->entry->state = DB_COLUMN_SEEN;
}

bool db_column_append(DbColumn *column, duckdb_vector batch, size_t count, uint64_t *bytes) {
    Error ignored = {};
    return tarn::guarded(&ignored, [&] {
        const auto &source = tarn::unwrap(batch);
        if (!column->filled) {
            column->filled = duckdb::make_uniq<duckdb::Vector>(source.GetType());
        }
        uint64_t before = column->filled->GetAllocationSize();
        column->filled->Append(source, count, duckdb::VectorAppendMode::ALLOW_RESIZE);
        *bytes += column->filled->GetAllocationSize() - before;
    });
}

bool db_column_keep(DbColumn *column, uint64_t first_position) {
    Error ignored = {};
    return tarn::guarded(&ignored, [&] {
        auto kept = duckdb::make_shared_ptr<duckdb::Entry>();
        kept->rows = duckdb::compacted(*column->filled);
        kept->first_position = first_position;
        kept->state = DB_COLUMN_KEPT;
        column->filled.reset();
        duckdb::put(column->context, column->key, kept);
        column->entry = std::move(kept);
    });
}

uint64_t db_column_row_count(const DbColumn *column) {
    return column->entry->rows->size();
}

uint64_t db_column_first_position(const DbColumn *column) {
    return column->entry->first_position;
}

bool db_column_read(const DbColumn *column, uint64_t first, size_t count, bool copied,
                    duckdb_vector vector, Error *error) {
    return tarn::guarded(error, [&] {
        duckdb::Vector slice(*column->entry->rows, first, first + count);
        if (copied) {
            tarn::unwrap(vector).Append(slice, count);
        } else {
            tarn::unwrap(vector).Reference(slice);
        }
    });
}
