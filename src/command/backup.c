#include "command/backup.h"

#include "catalog/backup.h"

bool command_backup(Command *command, Error *error) {
    return backup_write(command->session, command->arena, command->statement->backup->folder,
                        error);
}
