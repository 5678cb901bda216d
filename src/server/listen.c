#include "server/listen.h"

#include "catalog/users.h"

#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

bool address_is_loopback(const struct sockaddr *address) {
    if (address->sa_family == AF_INET) {
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    }
    const struct in6_addr *host = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(host) ||
           (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
}

static int listen_at(const Instance *instance, const struct addrinfo *address, uint16_t port,
                     const char *flag, Error *error) {
    const char *host = instance->options.bind_address;
    if (!address_is_loopback(address->ai_addr) && !users_root_has_password(instance->users)) {
        error_set(error, ERROR_OPTION_PREVENTS,
                  "Refusing to listen on %s while root has no password. Start without --bind, "
                  "and run ALTER USER root IDENTIFIED BY '...'",
                  host);
        return -1;
    }
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0) {
        return listener;
    }
    error_set(error, ERROR_IO, "Cannot listen on %s port %d: %m. Choose another %s or --bind", host,
              port, flag);
    if (listener >= 0) {
        close(listener);
    }
    return -1;
}

int listen_on(const Instance *instance, uint16_t port, const char *flag, Error *error) {
    const char *host = instance->options.bind_address;
    char service[8];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *addresses = NULL;
    int status =
        getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0) {
        error_set(error, ERROR_BAD_ARGUMENT, "Cannot use --bind %s: %s", host,
                  gai_strerror(status));
        return -1;
    }
    int listener = listen_at(instance, addresses, port, flag, error);
    freeaddrinfo(addresses);
    return listener;
}
