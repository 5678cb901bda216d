/* The accounts' system tables. Call these inside a transaction. */
#pragma once

#include "catalog/account.h"
#include "db/database.h"

/* Creates the tables, or brings those of format 1 up to date. */
MUST_USE bool account_store_open(DbConnection *connection, Error *error);
/* Appends them, the most specific host first. */
MUST_USE bool account_store_load(DbConnection *connection, Accounts *accounts, Error *error);
/* Replaces all that is stored. */
MUST_USE bool account_store_save(DbConnection *connection, const Accounts *accounts, Error *error);
