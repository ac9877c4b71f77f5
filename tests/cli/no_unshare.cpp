// Preloaded, this refuses `unshare` as a container's filter of system calls does.
#include <cerrno>

extern "C" int unshare(int /*flags*/)
{
    errno = EPERM;
    return -1;
}
