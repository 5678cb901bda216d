/* What a DbBlock is, for the bridges that make and use blocks. */
#pragma once

#include <duckdb/common/types/column/column_data_collection.hpp>

#include "db/bridge/shared.hpp"

extern "C" {
#include "db/bridge/block.h"
}

struct DbBlock {
    duckdb::ClientContext &context;
    duckdb::unique_ptr<duckdb::ColumnDataCollection> rows;
};
