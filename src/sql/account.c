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

static UserSpecifications read_accounts(Parser *parser) {
    UserSpecifications accounts = {0};
    do {
        vector_push(parser->arena, &accounts, read_account(parser));
    } while (take(parser, ","));
    return accounts;
}

static void read_role_choice(Parser *parser, UserStatement *statement) {
    if (take(parser, "ALL")) {
        statement->role_choice = ROLES_ALL;
    }
    if (statement->role_choice == ROLES_ALL ? take(parser, "EXCEPT") : !take(parser, "NONE")) {
        statement->roles = read_accounts(parser);
    }
}

static bool try_account_option(Parser *parser, UserStatement *statement) {
    if (take(parser, "DEFAULT CATALOG")) {
        statement->default_catalog = read_word(parser, "a catalog name");
    } else if (take(parser, "REQUIRE SSL")) {
        statement->require_ssl = SWITCH_ON;
    } else if (take(parser, "REQUIRE NONE")) {
        statement->require_ssl = SWITCH_OFF;
    } else if (take(parser, "ACCOUNT LOCK")) {
        statement->locked = SWITCH_ON;
    } else if (take(parser, "ACCOUNT UNLOCK")) {
        statement->locked = SWITCH_OFF;
    } else if (take(parser, "WITH MAX_USER_CONNECTIONS")) {
        uint64_t count = read_count(parser, "a number of connections");
        statement->has_max_connections = true;
        statement->max_connections = (uint32_t)MINIMUM(count, INT32_MAX);
    } else {
        return take(parser, "PASSWORD EXPIRE NEVER");
    }
    return true;
}

void read_users(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    bool creates = node->kind == NODE_CREATE_USER;
    statement->if_not_exists = creates && take(parser, "IF NOT EXISTS");
    statement->if_exists = !creates && take(parser, "IF EXISTS");
    if (node->kind == NODE_DROP_USER) {
        statement->users = read_accounts(parser);
        return;
    }
    bool identifies = false;
    do {
        UserSpecification account = read_account(parser);
        if (take(parser, "IDENTIFIED")) {
            identifies = true;
            read_identification(parser, &account);
        }
        vector_push(parser->arena, &statement->users, account);
    } while (take(parser, ","));
    if (!creates && !identifies && take(parser, "DEFAULT ROLE")) {
        node->kind = NODE_SET_DEFAULT_ROLE;
        read_role_choice(parser, statement);
        return;
    }
    if (creates && take(parser, "DEFAULT ROLE")) {
        statement->roles = read_accounts(parser);
    }
    while (try_account_option(parser, statement)) {
    }
    const char *refused =
        TAKE_ANY(parser, "REQUIRE X509", "REQUIRE CIPHER", "REQUIRE ISSUER", "REQUIRE SUBJECT",
                 "WITH", "MAX_QUERIES_PER_HOUR", "MAX_UPDATES_PER_HOUR", "MAX_CONNECTIONS_PER_HOUR",
                 "PASSWORD", "COMMENT", "ATTRIBUTE", "FAILED_LOGIN_ATTEMPTS", "PASSWORD_LOCK_TIME");
    if (refused) {
        parser_refuse(parser, arena_printf(parser->arena, "the account option %s", refused));
    }
}

void read_roles(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    statement->if_not_exists = node->kind == NODE_CREATE_ROLE && take(parser, "IF NOT EXISTS");
    statement->if_exists = node->kind == NODE_DROP_ROLE && take(parser, "IF EXISTS");
    statement->users = read_accounts(parser);
}

void read_set_role(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    if (node->kind == NODE_SET_ROLE && take(parser, "DEFAULT")) {
        statement->role_choice = ROLES_DEFAULT;
        return;
    }
    read_role_choice(parser, statement);
    if (node->kind == NODE_SET_DEFAULT_ROLE) {
        expect(parser, "TO");
        statement->users = read_accounts(parser);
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
        if (take(parser, "CATALOG")) {
            statement->level = GRANT_ON_CATALOG;
            statement->object.catalog = read_word(parser, "a catalog name");
            return;
        }
        if (take(parser, "LOCATION")) {
            statement->level = GRANT_ON_LOCATION;
            statement->location = read_word(parser, "a location name");
            return;
        }
        if (TAKE_ANY(parser, "FUNCTION", "PROCEDURE")) {
            parser_refuse(parser, "privileges on functions and procedures");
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

/* Roles are told from privileges by the lack of ON. */
static bool names_roles(const Parser *parser) {
    Parser ahead = *parser;
    while (peek(&ahead)->kind != TOKEN_END && !next_is(&ahead, "ON") && !next_is(&ahead, ";")) {
        if (next_is(&ahead, "TO") || next_is(&ahead, "FROM")) {
            return true;
        }
        take_token(&ahead);
    }
    return false;
}

void read_privileges(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    bool grants = node->kind == NODE_GRANT;
    const char *preposition = grants ? "TO" : "FROM";
    const char *option = "WITH GRANT OPTION";
    if (!grants && take(parser, "IF EXISTS")) {
        parser_refuse(parser, "REVOKE IF EXISTS");
    }
    if (!grants && TAKE_ANY(parser, "ALL PRIVILEGES , GRANT OPTION", "ALL , GRANT OPTION")) {
        vector_push(parser->arena, &statement->privileges, "ALL");
        statement->on_everything = !take(parser, "ON");
        statement->everywhere = statement->on_everything;
        if (!statement->on_everything) {
            vector_push(parser->arena, &statement->privileges, "GRANT OPTION");
            read_object(parser, statement);
        }
    } else if (!next_is(parser, "ALL") && names_roles(parser)) {
        node->kind = grants ? NODE_GRANT_ROLE : NODE_REVOKE_ROLE;
        option = "WITH ADMIN OPTION";
        statement->roles = read_accounts(parser);
    } else {
        do {
            vector_push(parser->arena, &statement->privileges, read_privilege(parser));
        } while (take(parser, ","));
        expect(parser, "ON");
        read_object(parser, statement);
    }
    expect(parser, preposition);
    statement->users = read_accounts(parser);
    statement->grant_option = grants && take(parser, option);
}

void read_show_grants(Parser *parser, Node *node) {
    UserStatement *statement = start_users(parser, node);
    vector_push(parser->arena, &statement->users,
                take(parser, "FOR") ? read_account(parser) : (UserSpecification){.host = "%"});
    if (take(parser, "USING")) {
        statement->roles = read_accounts(parser);
    }
}
