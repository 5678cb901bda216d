/* Preloaded into the test JVMs, this turns "listen on every address" into "listen on loopback".
 * Metastores before Hive 4 have no setting for that, and they ask for no password. */
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int bind(int descriptor, const struct sockaddr *address, socklen_t length) {
    struct sockaddr_in narrowed;
    if (address->sa_family == AF_INET) {
        narrowed = *(const struct sockaddr_in *)address;
        if (narrowed.sin_addr.s_addr == htonl(INADDR_ANY)) {
            narrowed.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        }
        address = (const struct sockaddr *)&narrowed;
    }
    return (int)syscall(SYS_bind, descriptor, address, length);
}
