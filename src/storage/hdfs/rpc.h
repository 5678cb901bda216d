/* One connection of Hadoop's RPC, which carries one call at a time.
 * Failures are those of net/sasl.h and net/socket.h. */
#pragma once

#include "storage/hdfs/client.h"

typedef struct RpcCall {
    const char *method;
    const void *request;
    int32_t id; /* kept for each retry, so that the NameNode makes a change only once */
    int32_t retries;

    const Hdfs__ResponseHeader *header;
    Slice reply;
} RpcCall;

enum {
    RPC_SUCCESS = 0,
    RPC_FATAL = 2, /* the server closes the connection */
};

/* Connects and logs in. A server that throws instead sets the call's header. */
MUST_USE bool rpc_open(HdfsTask *task, Socket *socket, const NetAddress *address, RpcCall *call,
                       Error *error);
/* True if the server answered, even with an exception. */
MUST_USE bool rpc_exchange(HdfsTask *task, Socket *socket, RpcCall *call, Error *error);
