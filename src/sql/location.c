/* Statements about locations: the URLs and credentials of storage. */
#include "sql/parser.h"

static const char *read_url(Parser *parser) {
    expect(parser, "URL");
    take(parser, "=");
    return read_text(parser, "a URL in quotes");
}

static void read_settings(Parser *parser, LocationStatement *location, bool needs_url) {
    if (needs_url || !next_is(parser, "CREDENTIAL")) {
        location->url = read_url(parser);
        take(parser, ",");
    }
    location->has_credential = take(parser, "CREDENTIAL");
    if (location->has_credential) {
        location->credential = read_keyed_values(parser);
    }
}

static void read_file_choice(Parser *parser, LocationStatement *location) {
    if (peek(parser)->kind == TOKEN_STRING) {
        location->sub_path = read_text(parser, "a path in quotes");
    }
    if (take(parser, "PATTERN")) {
        take(parser, "=");
        location->pattern = read_text(parser, "a regular expression in quotes");
    }
}

static LocationStatement *read_location(Parser *parser, Node *node) {
    LocationStatement *location = arena_new(parser->arena, LocationStatement);
    node->location = location;
    if (node->kind == NODE_SHOW_LOCATIONS) {
        location->pattern = take(parser, "LIKE") ? read_text(parser, "a pattern in quotes") : NULL;
        return location;
    }
    location->if_not_exists = node->kind == NODE_CREATE_LOCATION && take(parser, "IF NOT EXISTS");
    location->if_exists = node->kind == NODE_DROP_LOCATION && take(parser, "IF EXISTS");
    take(parser, "@");
    location->name = read_word(parser, "a location name");
    if (node->kind == NODE_CREATE_LOCATION) {
        read_settings(parser, location, true);
    } else if (node->kind == NODE_ALTER_LOCATION) {
        expect(parser, "SET");
        read_settings(parser, location, false);
    } else if (node->kind == NODE_SHOW_FILES) {
        read_file_choice(parser, location);
    }
    return location;
}

void read_location_statement(Parser *parser, Node *node) {
    read_location(parser, node);
}

void read_replace_location(Parser *parser, Node *node) {
    if (next_is(parser, "IF NOT EXISTS")) {
        parser_expected(parser, "a location name");
    }
    read_location(parser, node)->or_replace = true;
}
