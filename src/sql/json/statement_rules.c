/* As rules.c, for statements. */
#include "sql/json/shape.h"

#include <string.h>

const char *finish_insert(Parser *parser, void *object) {
    InsertStatement *insert = object;
    parser->in_on_duplicate = false;
    if (insert->replace &&
        (insert->ignore || insert->overwrite || insert->on_duplicate.count > 0)) {
        return "replace excludes ignore, overwrite and onDuplicate";
    }
    if (insert->if_not_exists && (!insert->overwrite || insert->partition.count == 0)) {
        return "ifNotExists needs overwrite and a partition";
    }
    return finish_table_name(parser, &insert->table);
}

static bool is_plain_table(const Node *node) {
    return node->kind == NODE_RELATION && !node->relation.version && !node->relation.timestamp &&
           !node->relation.sample;
}

static bool has_one_table(const ChangeStatement *change) {
    return change->targets.count == 0 && change->from->list.count == 1 &&
           is_plain_table(change->from->list.items[0]);
}

static const char *row_choice_fault(const ChangeStatement *change) {
    return (change->order.count > 0 || change->limit) && !has_one_table(change)
               ? "sortSpecs and fetchFirstNum need a statement on one table"
               : NULL;
}

const char *finish_update(Parser *parser, void *object) {
    (void)parser;
    const ChangeStatement *change = object;
    return change->assignments.count == 0 ? "an Update needs assignments"
                                          : row_choice_fault(change);
}

const char *finish_delete(Parser *parser, void *object) {
    (void)parser;
    const ChangeStatement *change = object;
    return change->targets.count == 0 && !has_one_table(change)
               ? "a Delete from anything but one plain Relation needs `tables`"
               : row_choice_fault(change);
}

const char *finish_merge(Parser *parser, void *object) {
    (void)parser;
    const MergeStatement *merge = object;
    if (!is_plain_table(merge->target) ||
        (merge->source->kind != NODE_RELATION && merge->source->kind != NODE_DERIVED)) {
        return "a Merge's target is a plain Relation, and its source a Relation or TableSubQuery";
    }
    return merge->clauses.count == 0 ? "a Merge needs clauses" : NULL;
}

const char *finish_merge_clause(Parser *parser, void *object) {
    (void)parser;
    const MergeClause *clause = object;
    if ((clause->action == MERGE_INSERT) != (clause->match == MERGE_NOT_MATCHED)) {
        return "INSERT is the one action of NOT_MATCHED, and of no other match";
    }
    bool assigns = clause->action == MERGE_UPDATE && !clause->by_name;
    bool lists = clause->action == MERGE_INSERT && !clause->by_name;
    bool may_be_by_name =
        clause->action != MERGE_DELETE && clause->match != MERGE_NOT_MATCHED_BY_SOURCE;
    bool fits = assigns == (clause->assignments.count > 0) && lists == (clause->values.count > 0) &&
                (lists || clause->columns.count == 0) && (may_be_by_name || !clause->by_name);
    return fits ? NULL
                : "UPDATE takes assignments or byName, INSERT values or byName, and DELETE nothing";
}

const char *finish_layout(Parser *parser, void *object) {
    (void)parser;
    TextLayout *layout = object;
    Slice *separators[] = {&layout->field_terminator, &layout->enclosure, &layout->escape,
                           &layout->line_start, &layout->line_terminator};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        *separators[i] = separators[i]->data ? *separators[i] : slice_of("");
    }
    return layout->enclosure.length > 1 || layout->escape.length > 1
               ? "an enclosure or escape is one ASCII character"
               : NULL;
}

const char *finish_load_data(Parser *parser, void *object) {
    LoadStatement *load = object;
    return load->replace && load->ignore ? "replace excludes ignore"
                                         : finish_table_name(parser, &load->table);
}

const char *finish_load_path(Parser *parser, void *object) {
    LoadStatement *load = object;
    for (size_t i = 0; i < load->partition.count; i++) {
        if (!load->partition.items[i].value) {
            return "each key of a LoadPath's partition needs a value";
        }
    }
    return finish_table_name(parser, &load->table);
}

const char *finish_column(Parser *parser, void *object) {
    ColumnDefinition *column = object;
    if (column->on_update && strcmp(column->on_update->function.name, "current_timestamp") != 0) {
        return "onUpdate takes a call of current_timestamp";
    }
    if (column->not_null && column->nullable) {
        return "notNull excludes nullable";
    }
    if (!column->default_text) {
        return NULL;
    }
    Error error = {0};
    Parser inner = parser_start(parser->arena, (Script){.text = slice_of(column->default_text)},
                                (ParseOptions){0}, &error);
    read_default(&inner, column);
    return parser_finish(&inner) ? NULL
                                 : arena_printf(parser->arena, "in `default`: %s", error.message);
}

const char *finish_key(Parser *parser, void *object) {
    KeyDefinition *key = object;
    while (key->prefixes.count < key->columns.count) {
        vector_push(parser->arena, &key->prefixes, 0);
    }
    return key->prefixes.count > key->columns.count ? "a key has more prefixes than columns" : NULL;
}

const char *finish_transform(Parser *parser, void *object) {
    (void)parser;
    return ((const PartitionTransform *)object)->argument > INT32_MAX ? "the argument is too large"
                                                                      : NULL;
}

const char *finish_lake(Parser *parser, void *object) {
    (void)parser;
    LakeOptions *lake = object;
    lake->first_clause = "`storage`";
    lake->stored_by =
        lake->stored_by && name_equals(lake->stored_by, "iceberg") ? "iceberg" : lake->stored_by;
    if ((lake->partition_columns.count > 0) + (lake->partition_names.count > 0) +
            (lake->partition_transforms.count > 0) >
        1) {
        return "partitionColumns, partitionNames and partitionSpec exclude each other";
    }
    bool conflicts = !lake->input_format != !lake->output_format ||
                     (lake->input_format && lake->stored_as) || (lake->delimited && lake->serde);
    return conflicts ? "inputFormat and outputFormat go together, in place of storedAs; delimited "
                       "excludes serde"
                     : NULL;
}

const char *finish_directory(Parser *parser, void *object) {
    (void)parser;
    const LakeOptions *lake = &((const DirectoryStatement *)object)->lake;
    size_t others = lake->partition_columns.count + lake->partition_names.count +
                    lake->partition_transforms.count + lake->properties.count;
    return !lake->location || lake->external || lake->stored_by || others > 0
               ? "an InsertDirectory's storage is a location and a format"
               : NULL;
}

const char *finish_create_table(Parser *parser, void *object) {
    CreateTableStatement *create = object;
    if (create->like.table && (create->query || create->columns.count + create->keys.count > 0)) {
        return "`like` excludes tableElements, keys and a subquery";
    }
    if (create->options.collation && !is_known_collation(create->options.collation)) {
        return "unknown collation";
    }
    return finish_table_name(parser, &create->name);
}
