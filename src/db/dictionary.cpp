#include "db/dictionary.h"

#include <duckdb/common/vector/dictionary_vector.hpp>
#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>

using duckdb::FlatVector;
using duckdb::LogicalType;

struct DbDictionary {
    duckdb::buffer_ptr<duckdb::DictionaryEntry> shared;
};

DbDictionary *db_dictionary_create(size_t count, bool is_text, bool with_null) {
    try {
        LogicalType type(is_text ? duckdb::LogicalTypeId::VARCHAR : duckdb::LogicalTypeId::BLOB);
        auto shared = duckdb::DictionaryVector::CreateReusableDictionary(type, count + with_null);
        if (with_null) {
            FlatVector::GetDataMutable<duckdb::string_t>(shared->data)[count] =
                duckdb::string_t("", 0);
            FlatVector::SetNull(shared->data, count, true);
        }
        return new DbDictionary{std::move(shared)};
    } catch (const std::exception &) {
        return nullptr;
    }
}

void db_dictionary_release(DbDictionary *dictionary) {
    delete dictionary;
}

duckdb_vector db_dictionary_entries(DbDictionary *dictionary) {
    return reinterpret_cast<duckdb_vector>(&dictionary->shared->data);
}

void db_dictionary_lend(DbDictionary *dictionary, duckdb_vector vector) {
    duckdb::StringVector::AddHeapReference(*reinterpret_cast<duckdb::Vector *>(vector),
                                           dictionary->shared->data);
}

uint32_t *db_dictionary_select(DbDictionary *dictionary, duckdb_vector vector, size_t count) {
    duckdb::SelectionVector selection(count);
    reinterpret_cast<duckdb::Vector *>(vector)->Dictionary(dictionary->shared, selection, count);
    return selection.data();
}
