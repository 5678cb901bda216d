/* MySQL's two challenge-response methods. Neither the password nor anything that could stand in
 * for it is stored or sent. */
#pragma once

#include "catalog/users.h"

/* In hexadecimal: the method's hash of the hash of the password. Empty for an empty password. */
const char *password_verifier(Arena *arena, PasswordMethod method, Slice password);
bool password_matches(const Login *login, const char *verifier);
