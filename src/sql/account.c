/* Users, passwords and privileges. */
#include "sql/parser.h"

#include <ctype.h>

/* A host without quotes, such as 10.0.0.1, is several tokens that touch. */
static const char *read_host(Parser *parser) {
    Token start = *peek(parser);
    if (start.kind != TOKEN_NUMBER) {
        return read_dotted_word(parser, "a host");
    }
    take_token(parser);
    while (peek(parser)->text.data == parser->taken_end &&
           (next_is(parser, ".") || peek(parser)->kind == TOKEN_NAME)) {
        take_token(parser);
    }
    Slice host = {start.text.data, (size_t)(parser->taken_end - start.text.data)};
    return parser_checked_text(parser, host, "a host");
}

UserSpecification read_account(Parser *parser) {
    UserSpecification account = {.host = "%"};
    if (!TAKE_ANY(parser, "CURRENT_USER ( )", "CURRENT_USER", "USER ( )")) {
        account.user = read_word(parser, "a user name");
        if (take(parser, "@")) {
            account.host = read_host(parser);
        }
    }
    return account;
}

static UserStatement *start_users(Parser *parser, Node *node) {
    UserStatement *statement = arena_new(parser->arena, UserStatement);
    node->user = statement;
    return statement;
}

static const char *read_password(Parser *parser) {
    parser->holds_secrets = true;
    REFUSE_ANY(parser, "RANDOM PASSWORD");
    const char *password = read_text(parser, "a password in quotes");
    REFUSE_ANY(parser, "REPLACE", "RETAIN CURRENT PASSWORD");
    return password;
}

static void read_identification(Parser *parser, UserSpecification *account) {
    parser->holds_secrets = true;
    if (take(parser, "WITH")) {
        account->plugin = read_lower_word(parser, "an authentication plugin");
    }
    if (next_is(parser, "AS") || next_is(parser, "BY PASSWORD")) {
        parser_refuse(parser, "giving a password's hash; write IDENTIFIED BY 'password'");
    }
    if (!account->plugin || next_is(parser, "BY")) {
        expect(parser, "BY");
        account->password = read_password(parser);
    }
}

void read_users(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    bool creates = node->kind == NODE_CREATE_USER;
    statement->if_not_exists = creates && take(parser, "IF NOT EXISTS");
    statement->if_exists = !creates && take(parser, "IF EXISTS");
    do {
        UserSpecification account = read_account(parser);
        if (node->kind != NODE_DROP_USER && take(parser, "IDENTIFIED")) {
            read_identification(parser, &account);
        }
        vector_push(parser->arena, &statement->users, account);
    } while (take(parser, ","));
    if (node->kind == NODE_ALTER_USER && take(parser, "DEFAULT CATALOG")) {
        statement->default_catalog = read_word(parser, "a catalog name");
    }
    const char *refused =
        TAKE_ANY(parser, "DEFAULT ROLE", "REQUIRE", "WITH", "PASSWORD", "ACCOUNT", "COMMENT",
                 "ATTRIBUTE", "FAILED_LOGIN_ATTEMPTS", "PASSWORD_LOCK_TIME");
    if (refused) {
        parser_refuse(parser, arena_printf(parser->arena, "the account option %s", refused));
    }
}

void read_set_password(Parser *parser, Node *node) {
    UserSpecification account =
        take(parser, "FOR") ? read_account(parser) : (UserSpecification){.host = "%"};
    parser->holds_secrets = true;
    REFUSE_ANY(parser, "TO RANDOM");
    expect(parser, "=");
    account.password = read_password(parser);
    UserStatement *statement = start_users(parser, node);
    vector_push(parser->arena, &statement->users, account);
}

static bool privilege_ends(Parser *parser) {
    return peek(parser)->kind != TOKEN_WORD || next_is(parser, "ON") || next_is(parser, "TO") ||
           next_is(parser, "FROM");
}

static const char *read_privilege(Parser *parser) {
    if (TAKE_ANY(parser, "ALL PRIVILEGES", "ALL")) {
        return "ALL";
    }
    Buffer privilege = {0};
    do {
        buffer_printf(&privilege, "%s%s", privilege.length > 0 ? " " : "",
                      read_word(parser, "a privilege"));
    } while (!privilege_ends(parser));
    if (next_is(parser, "(")) {
        parser_refuse(parser, "privileges on columns");
    }
    return parser_recase(parser, buffer_finish(&privilege, parser->arena), toupper);
}

static void read_object(Parser *parser, UserStatement *statement) {
    const Token *second = peek_at(parser, 1);
    if (!token_is(second, "TO") && !token_is(second, "FROM") && !token_is(second, ".")) {
        const char *refused = TAKE_ANY(parser, "CATALOG", "LOCATION", "FUNCTION", "PROCEDURE");
        if (refused) {
            parser_refuse(parser, arena_printf(parser->arena, "privileges ON %s", refused));
        }
    }
    take(parser, "TABLE");
    statement->on_everything = take(parser, "* . *");
    if (statement->on_everything || take(parser, "*")) {
        return;
    }
    TableName name = read_table_name(parser);
    bool is_database = !name.catalog && take(parser, ". *");
    statement->object =
        is_database ? (TableName){.catalog = name.database, .database = name.table} : name;
}

void read_privileges(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    bool grants = node->kind == NODE_GRANT;
    if (!grants && take(parser, "IF EXISTS")) {
        parser_refuse(parser, "REVOKE IF EXISTS");
    }
    if (!grants &&
        TAKE_ANY(parser, "ALL PRIVILEGES , GRANT OPTION FROM", "ALL , GRANT OPTION FROM")) {
        vector_push(parser->arena, &statement->privileges, "ALL");
        statement->on_everything = true;
    } else {
        do {
            vector_push(parser->arena, &statement->privileges, read_privilege(parser));
        } while (take(parser, ","));
        if (next_is(parser, "TO") || next_is(parser, "FROM") || next_is(parser, "@")) {
            parser_refuse(parser, "roles; name privileges and what they are ON");
        }
        expect(parser, "ON");
        read_object(parser, statement);
        expect(parser, grants ? "TO" : "FROM");
    }
    do {
        vector_push(parser->arena, &statement->users, read_account(parser));
    } while (take(parser, ","));
    statement->grant_option = grants && take(parser, "WITH GRANT OPTION");
}

void read_show_grants(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    vector_push(parser->arena, &statement->users,
                take(parser, "FOR") ? read_account(parser) : (UserSpecification){.host = "%"});
    if (next_is(parser, "USING")) {
        parser_refuse(parser, "roles");
    }
}
