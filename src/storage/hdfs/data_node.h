/* What reading and writing blocks share: connections to DataNodes, operations and checksums.
 * Failures have the bare cause: ERROR_CONNECTION_LOST, ERROR_LOGIN_DENIED for a refused login or
 * block token, or ERROR_UNREADABLE_FILE for any other refusal. */
#pragma once

#include "storage/hdfs/client.h"

enum {
    OPERATION_WRITE_BLOCK = 80,
    OPERATION_READ_BLOCK = 81,
};

enum {
    CHECKSUM_NONE = 0,
    CHECKSUM_CRC32 = 1,
    CHECKSUM_CRC32C = 2,
    CHECKSUM_SIZE = 4,
};

NetAddress data_node_address(const HdfsTask *task, const Hdfs__Node *node);
/* A closed socket with the client's limits. */
Socket data_node_socket(const HdfsTask *task);
/* Connects, and logs in if the cluster wants that. The caller closes the socket, also on failure.
 */
MUST_USE bool data_node_connect(HdfsTask *task, Socket *socket, const NetAddress *address,
                                const Hdfs__Token *token, Error *error);

Hdfs__OperationHeader *data_node_header(const HdfsTask *task, const Hdfs__LocatedBlock *located);
/* Starts an operation. `reply` is set if one came, also if it was a refusal. */
MUST_USE bool data_node_start(HdfsTask *task, Socket *socket, uint8_t operation,
                              const void *request, const Hdfs__OperationReply **reply,
                              Error *error);

/* Delimited messages. */
MUST_USE bool data_node_send(Socket *socket, Slice prefix, const void *message, Error *error);
void *data_node_receive(Arena *arena, Socket *socket, const ProtobufCMessageDescriptor *descriptor,
                        Error *error);
bool data_node_fail_protocol(Error *error);

uint32_t data_node_checksum(uint32_t type, Slice chunk);

/* Rather than the NameNode, the KDC or a cancellation: another DataNode may do better. */
bool data_node_is_at_fault(const Error *error);
/* Gives the causes met at DataNodes the error number of the last, and a remedy. Returns false. */
bool data_node_explain(const HdfsTask *task, const char *causes, Error *error);
