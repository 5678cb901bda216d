#include "format/field_ids.h"

bool field_finder_by_id(const Fields *stored, const FieldIds *ids, FieldFinder *finder) {
    static const FieldIds none = {0};
    bool has_ids = false;
    for (size_t i = 0; i < stored->count; i++) {
        has_ids = has_ids || stored->items[i].id > 0;
    }
    ids = ids ? ids : &none;
    *finder = (FieldFinder){.ids = ids, .mapping = has_ids ? NULL : ids->mapping};
    return has_ids || ids->mapping;
}

static const MappedName *find_mapped(const NameMapping *mapping, const char *name) {
    for (size_t i = 0; i < mapping->count; i++) {
        const TextList *names = &mapping->items[i].names;
        for (size_t alias = 0; alias < names->count; alias++) {
            if (strcmp(names->items[alias], name) == 0) {
                return &mapping->items[i];
            }
        }
    }
    return NULL;
}

/* The names that lead to the id are found first, so that a wide table is not cubic. */
static const Field *find_by_mapping(const NameMapping *mapping, const Fields *stored, int32_t id) {
    for (size_t i = 0; i < mapping->count; i++) {
        NameMapping only = {.items = &mapping->items[i], .count = 1};
        for (size_t field = 0; only.items->id == id && field < stored->count; field++) {
            const char *name = stored->items[field].name;
            if (find_mapped(&only, name) && find_mapped(mapping, name) == only.items) {
                return &stored->items[field];
            }
        }
    }
    return NULL;
}

const Field *field_find(FieldFinder finder, const Fields *stored, const Field *wanted) {
    if (!finder.ids) {
        return fields_find(stored, wanted->name);
    }
    if (finder.mapping) {
        return find_by_mapping(finder.mapping, stored, wanted->id);
    }
    for (size_t i = 0; i < stored->count; i++) {
        if (stored->items[i].id == wanted->id) {
            return &stored->items[i];
        }
    }
    return NULL;
}

FieldFinder field_finder_within(FieldFinder finder, const char *name) {
    static const NameMapping nothing = {0};
    if (finder.mapping) {
        const MappedName *mapped = find_mapped(finder.mapping, name);
        finder.mapping = mapped ? &mapped->fields : &nothing;
    }
    return finder;
}

const NestedValue *field_default(FieldFinder finder, const Field *wanted) {
    for (size_t i = 0; finder.ids && i < finder.ids->defaults.count; i++) {
        const FieldDefault *found = &finder.ids->defaults.items[i];
        if (found->id == wanted->id) {
            bool is_null = !found->value.is_nested && found->value.scalar.kind == VALUE_NULL;
            return is_null ? NULL : &found->value;
        }
    }
    return NULL;
}
