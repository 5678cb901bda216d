/* Drives DuckDB's ParquetReader with footers that Tarn caches. */
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/table_filter_set.hpp>
#include <parquet_multi_file_info.hpp>
#include <parquet_reader.hpp>

#include <list>

#include "db/bridge/shared.hpp"

extern "C" {
#include "db/bridge/parquet.h"
}

struct DbParquetFooter {
    duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> cached;
    duckdb::unique_ptr<duckdb::ParquetColumnSchema> root;
    DbParquetColumn schema = {};
    std::list<std::vector<DbParquetColumn>> owned_columns;
    std::list<std::string> owned_texts;
    std::vector<DbParquetRange> ranges; /* by group, then by column */

    const duckdb_parquet::FileMetaData &metadata() const {
        return *cached->metadata;
    }
};

struct DbParquetGroup {
    explicit DbParquetGroup(duckdb::ClientContext &client) : context(client) {
    }
    duckdb::ClientContext &context;
    duckdb::unique_ptr<duckdb::ParquetReader> reader;
    duckdb::ParquetReadGlobalState global{nullptr};
    duckdb::ParquetReadLocalState local;
    duckdb::DataChunk chunk;
    bool filter_can_fail = false;
};

namespace duckdb {
namespace {

ParquetOptions reading_options() {
    ParquetOptions options;
    options.can_have_nan = true; /* Writers leave NaN out of their bounds. */
    options.utf8_validation_option = StringColumnReader::Utf8ValidationOption::REPLACE_UTF8;
    return options;
}

const SchemaElement &element_of(const ParquetColumnSchema &column, const FileMetaData &file) {
    return file.schema[column.schema_index.GetIndex()];
}

void read_raw(ParquetColumnSchema &column, LogicalType type) {
    column.type = std::move(type);
    column.type_info = ParquetExtraTypeInfo::NONE;
}

/* Keeps to the types that Tarn has. */
void adjust_leaf(ParquetColumnSchema &column, const FileMetaData &file) {
    const auto &element = element_of(column, file);
    switch (column.type.id()) {
    case LogicalTypeId::TIMESTAMP:
        /* Only the newer annotation can say that a time is not an instant. */
        if (!element.__isset.logicalType && !StringUtil::StartsWith(file.created_by, "impala")) {
            column.type = LogicalType::TIMESTAMP_TZ;
        }
        break;
    case LogicalTypeId::TIMESTAMP_NS:
    case LogicalTypeId::TIMESTAMP_TZ_NS:
        column.type = column.type.id() == LogicalTypeId::TIMESTAMP_NS ? LogicalType::TIMESTAMP
                                                                      : LogicalType::TIMESTAMP_TZ;
        column.type_info = ParquetExtraTypeInfo::UNIT_MICROS;
        break;
    case LogicalTypeId::SQLNULL:
        if (element.type == Type::INT32) {
            read_raw(column, LogicalType::INTEGER);
        }
        break;
    case LogicalTypeId::UUID:
        read_raw(column, LogicalType::BLOB);
        break;
    case LogicalTypeId::VARCHAR:
        read_raw(column, LogicalType::VARCHAR); /* not JSON */
        break;
    default:
        break;
    }
}

/* DuckDB takes any repeated group of one field for a list's middle level. By Parquet's rules for
 * older files, some are the element itself. */
bool repeats_a_record(const ParquetColumnSchema &list, const FileMetaData &file) {
    const auto &element = element_of(list, file);
    if (element.num_children != 1 || element.__isset.converted_type) {
        return false;
    }
    const auto &before = file.schema[list.schema_index.GetIndex() - 1];
    bool in_list = before.__isset.converted_type && before.converted_type == ConvertedType::LIST;
    return !in_list || element.name == "array" || element.name == before.name + "_tuple";
}

void adjust_list(ParquetColumnSchema &list, const FileMetaData &file) {
    if (repeats_a_record(list, file)) {
        idx_t index = list.schema_index.GetIndex();
        vector<ParquetColumnSchema> fields = std::move(list.children);
        fields[0].name = file.schema[index + 1].name;
        child_list_t<LogicalType> types;
        types.emplace_back(fields[0].name, fields[0].type);
        list.children.clear();
        list.children.push_back(ParquetColumnSchema::FromChildSchemas(
            list.name, LogicalType::STRUCT(types), list.max_define, list.max_repeat, index,
            list.column_index, std::move(fields)));
    }
    list.type = LogicalType::LIST(list.children[0].type);
}

void adjust(ParquetColumnSchema &column, const FileMetaData &file) {
    if (column.schema_type != ParquetColumnSchemaType::COLUMN) {
        return;
    }
    child_list_t<LogicalType> types;
    for (auto &child : column.children) {
        adjust(child, file);
        types.emplace_back(child.name, child.type);
    }
    if (column.children.empty()) {
        adjust_leaf(column, file);
    } else if (column.type.id() == LogicalTypeId::LIST) {
        adjust_list(column, file);
    } else if (column.type.id() == LogicalTypeId::MAP) {
        auto &entry = column.children[0];
        column.type = LogicalType::MAP(entry.children[0].type, entry.children[1].type);
        entry.type = ListType::GetChildType(column.type);
    } else {
        column.type = LogicalType::STRUCT(types);
    }
}

void describe_leaf(const ParquetColumnSchema &column, const SchemaElement &element,
                   DbParquetColumn &result) {
    result.always_null = element.logicalType.__isset.UNKNOWN;
    if (element.type == Type::INT96) {
        result.time = DB_PARQUET_INT96;
    } else if (element.logicalType.__isset.TIMESTAMP &&
               element.logicalType.TIMESTAMP.unit.__isset.NANOS) {
        result.time = DB_PARQUET_NANOS;
    } else if (column.type.id() == LogicalTypeId::DECIMAL) {
        result.precision = DecimalType::GetWidth(column.type);
        result.scale = DecimalType::GetScale(column.type);
    }
}

DbParquetColumn describe(const ParquetColumnSchema &column, DbParquetFooter &footer) {
    DbParquetColumn result = {};
    result.name = column.name.c_str();
    result.type_name =
        footer.owned_texts.emplace_back(EnumUtil::ToString(column.type.id())).c_str();
    if (column.schema_type != ParquetColumnSchemaType::COLUMN) {
        return result;
    }
    result.type = LogicalTypeIdToC(column.type.id());
    if (column.children.empty()) {
        describe_leaf(column, element_of(column, footer.metadata()), result);
        return result;
    }
    auto &children = footer.owned_columns.emplace_back();
    const auto &parent = result.type == DUCKDB_TYPE_MAP ? column.children[0] : column;
    for (const auto &child : parent.children) {
        children.push_back(describe(child, footer));
    }
    result.children = children.data();
    result.child_count = children.size();
    return result;
}

template <class T> void take_range(const BaseStatistics &statistics, DbParquetRange &range) {
    if (NumericStats::HasMinMax(statistics)) {
        range.least = NumericStats::GetMinUnsafe<T>(statistics);
        range.greatest = NumericStats::GetMaxUnsafe<T>(statistics);
        range.known = range.least <= range.greatest;
    }
}

DbParquetRange range_of(const ParquetColumnSchema &column, const FileMetaData &file, idx_t group) {
    DbParquetRange range = {};
    if (!column.children.empty() || column.parquet_type == Type::INT96) {
        return range;
    }
    auto statistics = column.Stats(file, reading_options(), group, file.row_groups[group].columns);
    if (!statistics) {
        return range;
    }
    range.no_nulls = !statistics->CanHaveNull();
    switch (column.type.InternalType()) {
    case PhysicalType::INT8:
        take_range<int8_t>(*statistics, range);
        break;
    case PhysicalType::INT16:
        take_range<int16_t>(*statistics, range);
        break;
    case PhysicalType::INT32:
        take_range<int32_t>(*statistics, range);
        break;
    case PhysicalType::INT64:
        take_range<int64_t>(*statistics, range);
        break;
    default:
        break;
    }
    return range;
}

void add_column(DbParquetGroup &group, size_t column, const DbFilter *filter) {
    auto &reader = *group.reader;
    idx_t place = reader.column_indexes.size();
    reader.column_ids.push_back(MultiFileLocalColumnId(column));
    reader.column_indexes.emplace_back(column);
    adjust(reader.root_schema->children[column], *reader.GetFileMetadata());
    if (!filter) {
        return;
    }
    if (!reader.filters) {
        reader.filters = make_uniq<TableFilterSet>();
    }
    const auto &expression = ExpressionFilter::GetExpressionFilter(filter->filter, "Parquet");
    group.filter_can_fail = group.filter_can_fail || expression.expr->CanThrow();
    reader.filters->PushFilter(ProjectionIndex(place), expression.Copy());
    reader.filter_global_indices.emplace_back(place);
}

/* Does any reading that the result waits for. False at the end of the group. */
bool settle(AsyncResult result) {
    if (result.GetResultType() == AsyncResultType::BLOCKED) {
        result.ExecuteTasksSynchronously();
        return true;
    }
    return result.GetResultType() != AsyncResultType::FINISHED;
}

void start(DbParquetGroup &group, const DbParquetRequest &request) {
    group.reader = make_uniq<ParquetReader>(group.context, OpenFileInfo(request.name),
                                            reading_options(), request.footer->cached);
    vector<LogicalType> types;
    for (size_t i = 0; i < request.column_count; i++) {
        add_column(group, request.columns[i], request.filters[i]);
        types.push_back(request.footer->root->children[request.columns[i]].type);
    }
    group.chunk.Initialize(group.context, types);
    group.local.group_index = request.group;
    group.reader->PrepareScan(group.context, group.global, group.local);
    settle(group.reader->ScheduleIO(group.context, group.global, group.local));
}

/* Leaves the chunk empty at the end of the group. */
void decode(DbParquetGroup &group) {
    const auto &state = group.local.scan_state;
    bool more = true;
    do {
        if (!state.resuming_payload) {
            group.chunk.Reset();
        }
        auto result = group.reader->Scan(group.context, group.global, group.local, group.chunk);
        group.local.scan_state.resuming_payload =
            result.GetResultType() == AsyncResultType::BLOCKED;
        more = settle(std::move(result));
    } while (more && (state.resuming_payload || group.chunk.size() == 0));
}

/* The decoder reports damage with exceptions of every kind, so all but a few mean damage. */
template <class Work> bool decoding(Error *error, bool filter_can_fail, Work work) {
    try {
        work();
        return true;
    } catch (const std::exception &exception) {
        ErrorData data(exception);
        auto type = data.Type();
        bool is_from_filter = filter_can_fail && (type == ExceptionType::OUT_OF_RANGE ||
                                                  type == ExceptionType::CONVERSION);
        bool keeps_type = is_from_filter || type == ExceptionType::INTERRUPT ||
                          type == ExceptionType::OUT_OF_MEMORY;
        db_fail(error, keeps_type ? ErrorTypeToC(type) : DUCKDB_ERROR_IO, data.Message().c_str());
        if (error->code == ERROR_IO) {
            error->code = ERROR_UNREADABLE_FILE;
        }
        return false;
    }
}

} // namespace
} // namespace duckdb

DbParquetFooter *db_parquet_read_footer(duckdb_connection connection, const char *name,
                                        Error *error) {
    auto footer = std::make_unique<DbParquetFooter>();
    bool ok = duckdb::decoding(error, false, [&] {
        duckdb::ParquetReader reader(tarn::context_of(connection), duckdb::OpenFileInfo(name),
                                     duckdb::reading_options());
        footer->cached = reader.metadata;
        footer->root = std::move(reader.root_schema);
        const auto &file = footer->metadata();
        duckdb::adjust(*footer->root, file);
        footer->schema = duckdb::describe(*footer->root, *footer);
        for (size_t group = 0; group < file.row_groups.size(); group++) {
            for (const auto &column : footer->root->children) {
                footer->ranges.push_back(duckdb::range_of(column, file, group));
            }
        }
    });
    return ok ? footer.release() : nullptr;
}

void db_parquet_free_footer(void *footer) {
    delete static_cast<DbParquetFooter *>(footer);
}

size_t db_parquet_footer_bytes(const DbParquetFooter *footer) {
    const auto &file = footer->metadata();
    size_t for_each_column = sizeof(duckdb::SchemaElement) + sizeof(duckdb::ParquetColumnSchema) +
                             file.row_groups.size() * sizeof(duckdb_parquet::ColumnChunk);
    return footer->cached->footer_size + file.schema.size() * for_each_column;
}

const DbParquetColumn *db_parquet_schema(const DbParquetFooter *footer) {
    return &footer->schema;
}

const char *db_parquet_created_by(const DbParquetFooter *footer) {
    return footer->metadata().created_by.c_str();
}

const char *db_parquet_property(const DbParquetFooter *footer, const char *key) {
    for (const auto &property : footer->metadata().key_value_metadata) {
        if (property.key == key) {
            return property.value.c_str();
        }
    }
    return nullptr;
}

const char *db_parquet_missing_codec(const DbParquetFooter *footer) {
    for (const auto &group : footer->metadata().row_groups) {
        for (const auto &column : group.columns) {
            if (column.meta_data.codec == duckdb_parquet::CompressionCodec::LZ4) {
                return "Hadoop's LZ4";
            }
            if (column.meta_data.codec == duckdb_parquet::CompressionCodec::LZO) {
                return "LZO";
            }
        }
    }
    return nullptr;
}

int64_t db_parquet_row_count(const DbParquetFooter *footer) {
    return footer->metadata().num_rows;
}

size_t db_parquet_group_count(const DbParquetFooter *footer) {
    return footer->metadata().row_groups.size();
}

int64_t db_parquet_group_rows(const DbParquetFooter *footer, size_t group) {
    return footer->metadata().row_groups[group].num_rows;
}

DbParquetRange db_parquet_range(const DbParquetFooter *footer, size_t group, size_t column) {
    return footer->ranges[group * footer->schema.child_count + column];
}

DbParquetGroup *db_parquet_open_group(duckdb_connection connection, const DbParquetRequest *request,
                                      Error *error) {
    auto group = std::make_unique<DbParquetGroup>(tarn::context_of(connection));
    bool ok = duckdb::decoding(error, false, [&] { duckdb::start(*group, *request); });
    return ok ? group.release() : nullptr;
}

bool db_parquet_next(DbParquetGroup *group, const duckdb_vector *vectors, size_t *count,
                     Error *error) {
    return duckdb::decoding(error, group->filter_can_fail, [&] {
        duckdb::decode(*group);
        *count = group->chunk.size();
        for (size_t i = 0; *count > 0 && i < group->chunk.ColumnCount(); i++) {
            tarn::unwrap(vectors[i]).Reference(group->chunk.data[i]);
        }
    });
}

void db_parquet_close_group(void *group) {
    delete static_cast<DbParquetGroup *>(group);
}
