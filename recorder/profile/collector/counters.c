#include "recorder/profile/collector/counters.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The claim is an abstract socket's name, which needs no file and ends with its process. */
int claim_counters(CUcontext context) {
    uint32_t gpu = 0;
    cupti.cuptiGetDeviceId(context, &gpu);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "racetape-counters-%x:%x:%x",
             gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
             gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
             gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || bind(claim, (const struct sockaddr *)&address, sizeof address) == 0)
        return claim;
    close(claim);
    return -1;
}
