/* What a session's statement may do. The rights are those of its account and active roles when the
 * statement began, so the `access_may` functions serve any thread while it runs. The others belong
 * to the session's thread. */
#pragma once

#include "catalog/privilege.h"
#include "catalog/session.h"

/* Takes up any GRANT or REVOKE since the last call: before each statement. */
void access_refresh(Session *session);
/* Makes active those of the roles that the account holds; with NULL, its default ones. */
void access_set_roles(Session *session, const AccountNames *roles);
/* For a session of the server's own, which has no account: it may do anything. */
void access_act_as_server(Session *session);

/* All of `privileges`, on *.*. The check's error is ERROR_PRIVILEGE_NEEDED. */
bool access_may(const Session *session, PrivilegeSet privileges);
MUST_USE bool access_check(const Session *session, PrivilegeSet privileges, Error *error);

/* SUPER or ALTER SYSTEM. */
MUST_USE bool access_check_global_variables(const Session *session, Error *error);

/* All of `privileges`, on that object or one that contains it. */
bool access_may_on(const Session *session, PrivilegeSet privileges, Securable object);
/* Also notes a table for the audit log. The error fits the object's level. */
MUST_USE bool access_check_on(Session *session, PrivilegeSet privileges, Securable object,
                              Error *error);
/* Whether a listing shows the object: the session has some privilege on it or within it. */
bool access_may_see(const Session *session, Securable object);
MUST_USE bool access_check_see(Session *session, Securable object, Error *error);

/* For ALTER, DROP and OR REPLACE of a catalog or a location: its creator, or ALTER SYSTEM. */
MUST_USE bool access_check_owner(const Session *session, Securable object, Error *error);
/* Call these once a catalog or a location has really been created or dropped. Both forget every
 * grant on that name, and the first then gives the session's account all rights on it. */
MUST_USE bool access_note_created(Session *session, Securable object, Error *error);
MUST_USE bool access_note_dropped(Session *session, Securable object, Error *error);
