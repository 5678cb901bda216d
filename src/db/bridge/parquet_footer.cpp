/* Has DuckDB read a Parquet footer, adjusts it to what the decoder can do, and describes it. */
#include "db/bridge/parquet.hpp"

namespace duckdb::parquet_bridge {
namespace {

using duckdb_parquet::ConvertedType;
using duckdb_parquet::SchemaElement;
using duckdb_parquet::Type;

/* Reads the footer, unless it has been bound before. Returns the columns as a struct. */
LogicalType bind_file(ClientContext &context, DbParquetFooter &footer) {
    named_argument_map_t options;
    options["can_have_nan"] = Value::BOOLEAN(true); /* Writers leave NaN out of their bounds. */
    options["utf8_validation"] = Value("replace");
    auto binding = bind_function(context, decoder_of(context).function, footer.name, options,
                                 footer.bound.get());
    footer.bound = std::move(binding.data);
    footer.types = binding.types;
    child_list_t<LogicalType> columns;
    for (idx_t i = 0; i < binding.names.size(); i++) {
        columns.emplace_back(binding.names[i], footer.types[i]);
    }
    return LogicalType::STRUCT(columns);
}

bool is_annotated(const SchemaElement &element, ConvertedType::type annotation) {
    return element.__isset.converted_type && element.converted_type == annotation;
}

/* Also once simplify has hidden the annotation. */
bool is_time_of_day(const SchemaElement &element) {
    return element.type == Type::INT64 && (element.converted_type == ConvertedType::TIME_MICROS ||
                                           element.logicalType.TIME.unit.__isset.MICROS);
}

/* Has the decoder give only types that Tarn has, as Hive would see them. */
void simplify(SchemaElement &element) {
    const auto &kind = element.logicalType.__isset;
    auto &time = element.logicalType.TIMESTAMP;
    bool is_millis = is_annotated(element, ConvertedType::TIMESTAMP_MILLIS);
    if (kind.TIMESTAMP) {
        time.unit.__isset.MICROS = time.unit.__isset.MICROS || time.unit.__isset.NANOS;
    } else if (is_millis || is_annotated(element, ConvertedType::TIMESTAMP_MICROS)) {
        /* The older annotation means an instant. */
        element.__isset.logicalType = true;
        element.logicalType.__isset.TIMESTAMP = true;
        time.isAdjustedToUTC = true;
        time.unit.__isset.MILLIS = is_millis;
        time.unit.__isset.MICROS = !is_millis;
    } else if (is_time_of_day(element)) {
        element.__isset.logicalType = false;
        element.__isset.converted_type = false;
    } else if (kind.UNKNOWN || kind.UUID || kind.VARIANT) {
        element.__isset.logicalType = false;
    } else if (is_annotated(element, ConvertedType::JSON)) {
        element.converted_type = ConvertedType::UTF8;
    }
}

/* Parquet's first kind of bounds were found by comparing signed bytes, which is wrong for strings
 * and decimals (PARQUET-686). DuckDB believes them, also in the headers of pages. */
bool may_have_wrong_bounds(const duckdb_parquet::FileMetaData &file, idx_t leaf) {
    return std::any_of(file.row_groups.begin(), file.row_groups.end(), [&](const auto &group) {
        const auto &chunk = group.columns[leaf].meta_data;
        return (chunk.type == Type::BYTE_ARRAY || chunk.type == Type::FIXED_LEN_BYTE_ARRAY) &&
               !chunk.statistics.__isset.min_value &&
               chunk.statistics.null_count != chunk.num_values;
    });
}

/* Walks the decoder's types beside the file's schema, which have the same leaves in one order. */
class Describer {
  public:
    explicit Describer(DbParquetFooter &described)
        : footer(described), elements(described.metadata().schema) {
        idx_t next = 0;
        find_leaves(next, {});
    }

    /* `level` is that of the type's element in the file's tree, and `depth` counts lists. */
    DbParquetColumn describe(const string &name, const LogicalType &type, idx_t level,
                             idx_t depth) {
        DbParquetColumn column = {};
        column.name = keep(name);
        column.first_leaf = next_leaf;
        column.type_name = keep(StringUtil::Lower(EnumUtil::ToString(type.id())));
        column.type = LogicalTypeIdToC(type.id());
        auto &children = footer.owned_columns.emplace_back();
        if (type.id() == LogicalTypeId::STRUCT) {
            for (const auto &field : StructType::GetChildTypes(type)) {
                int32_t id = field_id_at(level + 1);
                children.push_back(
                    describe(field.first.GetIdentifierName(), field.second, level + 1, depth));
                children.back().field_id = id;
            }
        } else if (type.id() == LogicalTypeId::MAP) {
            level = leaves.at(next_leaf).repeated.at(depth) + 1;
            children.push_back(describe("key", MapType::KeyType(type), level, depth + 1));
            children.push_back(describe("value", MapType::ValueType(type), level, depth + 1));
        } else if (type.id() == LogicalTypeId::LIST) {
            level = leaves.at(next_leaf).repeated.at(depth);
            idx_t repeated = leaves.at(next_leaf).path.at(level);
            level += elements[repeated].num_children == 1 ? 1 : 0;
            column.has_lone_field = repeats_lone_field(repeated);
            children.push_back(
                describe(column.has_lone_field ? elements[repeated + 1].name : "element",
                         ListType::GetChildType(type), level, depth + 1));
        } else {
            describe_leaf(type, elements[leaves.at(next_leaf).path.back()], column);
            column.takes_no_filter = column.time == DB_PARQUET_INT96 ||
                                     may_have_wrong_bounds(footer.metadata(), next_leaf);
            next_leaf++;
        }
        for (const auto &child : children) {
            column.takes_no_filter = column.takes_no_filter || child.takes_no_filter;
        }
        column.children = children.data();
        column.child_count = children.size();
        column.leaf_end = next_leaf;
        return column;
    }

    /* What the schema says of a leaf's chunks. */
    DbParquetChunk shape_of(idx_t leaf) const {
        const auto &path = leaves.at(leaf).path;
        DbParquetChunk chunk = {};
        chunk.width = size_t(std::max(elements[path.back()].type_length, 0));
        chunk.is_repeated = !leaves[leaf].repeated.empty();
        chunk.is_optional = std::any_of(path.begin() + 1, path.end(), [&](idx_t index) {
            return elements[index].repetition_type != duckdb_parquet::FieldRepetitionType::REQUIRED;
        });
        return chunk;
    }

  private:
    struct Leaf {
        std::vector<idx_t> path;     /* the elements from the root to it */
        std::vector<idx_t> repeated; /* the levels of those that repeat */
    };

    int32_t field_id_at(idx_t level) const {
        const auto &element = elements[leaves.at(next_leaf).path.at(level)];
        return element.__isset.field_id ? std::max(element.field_id, 0) : 0;
    }

    void find_leaves(idx_t &next, Leaf leaf) {
        idx_t index = next++;
        const auto &element = elements.at(index);
        if (index > 0 && element.repetition_type == duckdb_parquet::FieldRepetitionType::REPEATED) {
            leaf.repeated.push_back(leaf.path.size());
        }
        leaf.path.push_back(index);
        for (int32_t i = 0; i < element.num_children; i++) {
            find_leaves(next, leaf);
        }
        if (element.num_children <= 0 && element.__isset.type) {
            leaves.push_back(std::move(leaf));
        }
    }

    /* DuckDB takes any repeated group of one field for a list's middle level. By Parquet's rules
     * for older files, some are the element itself. */
    bool repeats_lone_field(idx_t index) const {
        const auto &group = elements[index];
        const auto &before = elements[index - 1];
        return group.num_children == 1 && !group.__isset.converted_type &&
               (!is_annotated(before, ConvertedType::LIST) || group.name == "array" ||
                group.name == before.name + "_tuple");
    }

    void describe_leaf(const LogicalType &type, const SchemaElement &element,
                       DbParquetColumn &column) const {
        column.always_null = element.logicalType.__isset.UNKNOWN;
        column.is_uuid = element.logicalType.__isset.UUID;
        if (is_time_of_day(element)) {
            column.time = DB_PARQUET_TIME_OF_DAY;
        } else if (element.type == Type::INT96) {
            column.time = DB_PARQUET_INT96;
            if (!StringUtil::StartsWith(footer.metadata().created_by, "impala")) {
                column.type = DUCKDB_TYPE_TIMESTAMP_TZ;
            }
        } else if (element.logicalType.TIMESTAMP.unit.__isset.NANOS) {
            column.time = DB_PARQUET_NANOS;
        } else if (type.id() == LogicalTypeId::DECIMAL) {
            column.precision = DecimalType::GetWidth(type);
            column.scale = DecimalType::GetScale(type);
        }
    }

    const char *keep(const string &text) {
        return footer.owned_texts.emplace_back(text).c_str();
    }

    DbParquetFooter &footer;
    const vector<SchemaElement> &elements;
    std::vector<Leaf> leaves;
    idx_t next_leaf = 0;
};

template <class T> void take_range(const BaseStatistics &statistics, DbParquetRange &range) {
    if (NumericStats::HasMinMax(statistics)) {
        range.least = NumericStats::Min(statistics).GetValueUnsafe<T>();
        range.greatest = NumericStats::Max(statistics).GetValueUnsafe<T>();
        range.known = range.least <= range.greatest;
    }
}

DbParquetRange range_of(const BaseStatistics &statistics) {
    DbParquetRange range = {};
    range.no_nulls = !statistics.CanHaveNull();
    switch (statistics.GetType().InternalType()) {
    case PhysicalType::INT16:
        take_range<int16_t>(statistics, range);
        break;
    case PhysicalType::INT32:
        take_range<int32_t>(statistics, range);
        break;
    case PhysicalType::INT64:
        take_range<int64_t>(statistics, range);
        break;
    default:
        break;
    }
    return range;
}

void find_ranges(ClientContext &context, DbParquetFooter &footer) {
    /* A copy, because giving statistics ties it to this connection. */
    auto bound = footer.bound->Copy();
    BoundTableFunction function(decoder_of(context).function);
    GetPartitionStatsInput input(function, bound.get());
    for (auto &group : function.get_partition_stats(context, input)) {
        for (idx_t i = 0; i < footer.types.size(); i++) {
            const auto &column = footer.schema.children[i];
            auto statistics = column.child_count > 0 || column.takes_no_filter
                                  ? nullptr
                                  : group.partition_row_group->GetColumnStatistics(StorageIndex(i));
            footer.ranges.push_back(statistics ? range_of(*statistics) : DbParquetRange{});
        }
    }
}

/* DuckDB refuses a map that has only keys, which is a list of them. */
void list_bare_keys(vector<SchemaElement> &schema) {
    for (idx_t i = 2; i < schema.size(); i++) {
        auto &map = schema[i - 1];
        if (schema[i].num_children == 1 && map.num_children == 1 &&
            schema[i].repetition_type == duckdb_parquet::FieldRepetitionType::REPEATED &&
            (is_annotated(map, ConvertedType::MAP) ||
             is_annotated(map, ConvertedType::MAP_KEY_VALUE))) {
            map.converted_type = ConvertedType::LIST;
            schema[i].__isset.converted_type = false;
        }
    }
}

/* DuckDB's cache is the only place that shows what a bind decoded, even one that then refused the
 * schema. Nothing may stay there, since a later footer can have the same name. */
LogicalType bind_simplified(ClientContext &context, DbParquetFooter &footer) {
    struct Entry {
        ObjectCache &cache;
        string key;
        ~Entry() {
            cache.Delete(key);
        }
    } entry = {ObjectCache::GetObjectCache(context), "parquet_metadata-" + footer.name};
    std::exception_ptr refusal;
    try {
        bind_file(context, footer);
    } catch (const std::exception &) {
        refusal = std::current_exception();
    }
    auto found = entry.cache.GetObject(entry.key);
    if (!found && refusal) {
        std::rethrow_exception(refusal);
    }
    if (!found) {
        throw OutOfMemoryException("no room for the footer of a Parquet file");
    }
    footer.cached = shared_ptr_cast<ObjectCacheEntry, ParquetFileMetadataCache>(found);
    auto &schema = footer.unshared_metadata().schema;
    std::for_each(schema.begin(), schema.end(), simplify);
    list_bare_keys(schema);
    return bind_file(context, footer);
}

/* Sends the decoder to the chunk's recoded form, if it needs one. */
void redirect(duckdb_parquet::ColumnMetaData &stored, DbParquetChunk &chunk, uint64_t &next) {
    const auto &encodings = stored.encodings;
    if (stored.type != Type::FIXED_LEN_BYTE_ARRAY || chunk.width == 0 ||
        std::count(encodings.begin(), encodings.end(),
                   duckdb_parquet::Encoding::BYTE_STREAM_SPLIT) == 0) {
        return;
    }
    chunk.codec = stored.codec;
    chunk.recoded_offset = next;
    chunk.recoded_size = 2 * uint64_t(uint32_t(stored.total_uncompressed_size)) + 1;
    next += chunk.recoded_size;
    stored.codec = duckdb_parquet::CompressionCodec::UNCOMPRESSED;
    stored.data_page_offset = int64_t(chunk.recoded_offset);
    stored.total_compressed_size = int64_t(chunk.recoded_size);
    stored.__isset.dictionary_page_offset = false;
    stored.__isset.index_page_offset = false;
}

void find_chunks(DbParquetFooter &footer, const Describer &describer) {
    const int64_t magic_size = 4;
    uint64_t next_recoded = DB_PARQUET_RECODED_START;
    for (auto &group : footer.unshared_metadata().row_groups) {
        for (idx_t leaf = 0; leaf < footer.schema.leaf_end; leaf++) {
            auto &stored = group.columns.at(leaf).meta_data;
            bool has_dictionary = stored.__isset.dictionary_page_offset &&
                                  stored.dictionary_page_offset >= magic_size;
            auto &chunk = footer.chunks.emplace_back(describer.shape_of(leaf));
            chunk.offset =
                uint64_t(has_dictionary ? stored.dictionary_page_offset : stored.data_page_offset);
            chunk.size = uint64_t(stored.total_compressed_size);
            redirect(stored, chunk, next_recoded);
        }
    }
}

void read_footer(ClientContext &context, void *file, DbParquetFooter &footer) {
    tarn::Loan loan(context, file);
    footer.name = BRIDGE_LOANED_NAME + to_string(reinterpret_cast<uintptr_t>(&footer));
    LogicalType columns = bind_simplified(context, footer);
    Describer describer(footer);
    footer.schema = describer.describe(footer.metadata().schema[0].name, columns, 0, 0);
    find_ranges(context, footer);
    find_chunks(footer, describer);
}

} // namespace
} // namespace duckdb::parquet_bridge

namespace bridge = duckdb::parquet_bridge;

DbParquetFooter *db_parquet_read_footer(duckdb_connection connection, void *file, Error *error) {
    auto footer = std::make_unique<DbParquetFooter>();
    bool ok = bridge::decoding(
        error, false, [&] { bridge::read_footer(tarn::context_of(connection), file, *footer); });
    return ok ? footer.release() : nullptr;
}

void db_parquet_free_footer(void *footer) {
    delete static_cast<DbParquetFooter *>(footer);
}

size_t db_parquet_footer_bytes(const DbParquetFooter *footer) {
    const auto &file = footer->metadata();
    size_t for_each_column =
        sizeof(duckdb_parquet::SchemaElement) + sizeof(duckdb::MultiFileColumnDefinition) +
        file.row_groups.size() * (sizeof(duckdb_parquet::ColumnChunk) + sizeof(DbParquetChunk));
    return footer->cached->footer_size + file.schema.size() * for_each_column;
}

const DbParquetColumn *db_parquet_schema(const DbParquetFooter *footer) {
    return &footer->schema;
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

const DbParquetChunk *db_parquet_chunk(const DbParquetFooter *footer, size_t group, size_t leaf) {
    return &footer->chunks[group * footer->schema.leaf_end + leaf];
}
