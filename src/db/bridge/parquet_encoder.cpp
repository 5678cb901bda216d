/* DuckDB's library does not export its Parquet writer, so this drives the COPY format. */
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/copy_info.hpp>

#include "db/bridge/block.hpp"

extern "C" {
#include "db/bridge/parquet_encoder.h"
}

using namespace duckdb;

struct DbParquetEncoder {
    explicit DbParquetEncoder(ClientContext &client) : context(client), format("parquet") {
    }
    ClientContext &context;
    CopyFunction format;
    CopyInfo info;
    vector<Identifier> names;
    vector<bool> required;
    string nowhere;
    mutex binding;
    unique_ptr<FunctionData> bound;
    unique_ptr<GlobalFunctionData> model; /* row groups are encoded as if for this file */
};

struct DbParquetPiece {
    unique_ptr<PreparedBatchData> prepared;
};

struct DbParquetOutput {
    explicit DbParquetOutput(DbParquetEncoder &owner) : encoder(owner) {
    }
    DbParquetEncoder &encoder;
    CopyFunctionFileStatistics statistics;
    unique_ptr<GlobalFunctionData> state;
    bool closed = false;
};

namespace {

const CopyFunction &find_format(ClientContext &context) {
    auto transaction = CatalogTransaction::GetSystemTransaction(*context.db);
    auto &schema =
        Catalog::GetSystemCatalog(*context.db).GetSchema(transaction, Identifier(DEFAULT_SCHEMA));
    auto entry = schema.GetEntry(transaction, CatalogType::COPY_FUNCTION_ENTRY, "parquet");
    return entry->Cast<CopyFunctionCatalogEntry>().function;
}

/* The writer makes a column REQUIRED only if statistics say that it has no NULL. */
void declare_required(DbParquetEncoder &encoder, const vector<LogicalType> &types) {
    vector<unique_ptr<BaseStatistics>> owned;
    vector<optional_ptr<BaseStatistics>> statistics;
    for (size_t i = 0; i < types.size(); i++) {
        owned.push_back(BaseStatistics::CreateEmpty(types[i]).ToUnique());
        statistics.emplace_back(encoder.required[i] ? owned.back().get() : nullptr);
    }
    CopyToPropagateStatsInput input{encoder.context, *encoder.bound, statistics};
    encoder.format.copy_to_propagate_statistics(input);
}

void bind_once(DbParquetEncoder &encoder, const vector<LogicalType> &types) {
    lock_guard<mutex> guard(encoder.binding);
    if (encoder.model) {
        return;
    }
    CopyFunctionBindInput input(encoder.info);
    encoder.bound = encoder.format.copy_to_bind(encoder.context, input, encoder.names, types);
    declare_required(encoder, types);
    encoder.model =
        encoder.format.copy_to_initialize_global(encoder.context, *encoder.bound, encoder.nowhere);
}

} // namespace

DbParquetEncoder *db_parquet_encoder_create(duckdb_connection connection,
                                            const DbParquetShape *shape, Error *error) {
    auto encoder = make_uniq<DbParquetEncoder>(tarn::context_of(connection));
    bool made = tarn::guarded(error, [&] {
        encoder->format = find_format(encoder->context);
        encoder->nowhere = shape->nowhere;
        for (size_t i = 0; i < shape->column_count; i++) {
            encoder->names.emplace_back(string(shape->names[i]));
            encoder->required.push_back(shape->required[i]);
        }
        for (size_t i = 0; i < shape->option_count; i++) {
            const DbParquetOption &option = shape->options[i];
            encoder->info.options[Identifier(string(option.name))] = {tarn::unwrap(option.value)};
        }
    });
    return made ? encoder.release() : nullptr;
}

void db_parquet_encoder_free(void *encoder) {
    delete static_cast<DbParquetEncoder *>(encoder);
}

DbParquetPiece *db_parquet_encode(DbParquetEncoder *encoder, DbBlock *block, Error *error) {
    DbParquetPiece *group = nullptr;
    tarn::guarded(error, [&] {
        bind_once(*encoder, block->rows->Types());
        auto prepared = encoder->format.prepare_batch(encoder->context, *encoder->bound,
                                                      *encoder->model, std::move(block->rows));
        group = new DbParquetPiece{std::move(prepared)};
    });
    return group;
}

void db_parquet_piece_free(void *group) {
    delete static_cast<DbParquetPiece *>(group);
}

DbParquetOutput *db_parquet_output_open(DbParquetEncoder *encoder, const char *name, Error *error) {
    auto output = make_uniq<DbParquetOutput>(*encoder);
    bool opened = tarn::guarded(error, [&] {
        const CopyFunction &format = encoder->format;
        output->state = format.copy_to_initialize_global(encoder->context, *encoder->bound, name);
        format.copy_to_get_written_statistics(encoder->context, *encoder->bound, *output->state,
                                              output->statistics);
    });
    return opened ? output.release() : nullptr;
}

bool db_parquet_output_append(DbParquetOutput *output, DbParquetPiece *group, Error *error) {
    DbParquetEncoder &encoder = output->encoder;
    return tarn::guarded(error, [&] {
        encoder.format.flush_batch(encoder.context, *encoder.bound, *output->state,
                                   *group->prepared);
    });
}

bool db_parquet_output_close(DbParquetOutput *output, Error *error) {
    DbParquetEncoder &encoder = output->encoder;
    output->closed = true;
    return tarn::guarded(error, [&] {
        encoder.format.copy_to_finalize(encoder.context, *encoder.bound, *output->state);
    });
}

uint64_t db_parquet_output_size(const DbParquetOutput *output) {
    return output->closed ? output->statistics.file_size_bytes
                          : output->encoder.format.file_size_bytes(*output->state);
}

uint64_t db_parquet_output_column_size(const DbParquetOutput *output, const char *const *path,
                                       size_t depth) {
    string name;
    for (size_t i = 0; i < depth; i++) {
        name += (i > 0 ? ".\"" : "\"") + StringUtil::Replace(path[i], "\"", "\"\"") + "\"";
    }
    auto column = output->statistics.column_statistics.find(name);
    if (column == output->statistics.column_statistics.end()) {
        return 0;
    }
    auto size = column->second.find("column_size_bytes");
    return size == column->second.end() ? 0 : size->second.GetValue<uint64_t>();
}

void db_parquet_output_free(void *output) {
    delete static_cast<DbParquetOutput *>(output);
}
