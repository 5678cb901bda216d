/* Statements about accounts, roles and grants. Each checks the right to run it. */
#pragma once

#include "command/command.h"

/* CREATE, ALTER and DROP of users and roles. */
MUST_USE bool command_user(Command *command, Error *error);
/* GRANT and REVOKE of privileges. */
MUST_USE bool command_grant(Command *command, Error *error);
/* GRANT and REVOKE of roles, and SET DEFAULT ROLE. */
MUST_USE bool command_grant_role(Command *command, Error *error);
MUST_USE bool command_set_role(Command *command, Error *error);
MUST_USE bool command_show_grants(Command *command, Error *error);

/* The rest is shared by the files of this folder. */

AccountName account_named(const Session *session, const UserSpecification *user);
bool is_about_own_account(const Session *session, const UserStatement *statement);
bool fail_no_account(AccountName name, Error *error);
/* Which of an account's roles the statement chooses. Fails if it lists one that is not held. */
MUST_USE bool choose_roles(const Command *command, const Account *account, AccountNames *roles,
                           Error *error);
