#include "format/nested_value.h"

bool nested_value_write(const NestedValue *value, Builder *builder, size_t row, Error *error) {
    if (!value->is_nested) {
        builder_set(builder, row, &value->scalar);
        return true;
    }
    bool is_list = builder->type.kind != TYPE_STRUCT;
    if (is_list) {
        builder_open_list(builder, row);
    }
    size_t item = row;
    for (size_t i = 0; i < value->items.count; i++) {
        size_t child = i % builder->type.fields.count;
        if ((is_list && child == 0 && !builder_add_item(builder, row, &item, error)) ||
            !nested_value_write(&value->items.items[i], &builder->children[child], item, error)) {
            return false;
        }
    }
    return true;
}
